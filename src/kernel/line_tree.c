#include "kernel/line_tree.h"

#include "base/numbers.h"

static uint64_t greatest_of(const uint64_t *line) {
    uint64_t greatest = 0;
    for (size_t i = 0; i < JB_TREE_FAN; i++)
        greatest = jb_max(greatest, line[i]);
    return greatest;
}

/* Each level ends in a line that is not full, which a search past the last value can read. */
jb_line_tree jb_line_tree_of(uint64_t *words, size_t count, jb_tree_kind kind) {
    jb_line_tree tree = {0};
    for (;;) {
        size_t lines = count / JB_TREE_FAN + 1;
        uint64_t *level = tree.levels[tree.height++] = words;
        for (words += count; words < level + lines * JB_TREE_FAN; words++)
            *words = 0;
        if (lines == 1)
            return tree;
        for (count = 0; count < lines; count++, level += JB_TREE_FAN)
            words[count] = kind == JB_LAST_OF_EACH ? level[JB_TREE_FAN - 1] : greatest_of(level);
    }
}

void jb_drop_from_tree(const jb_line_tree *tree, size_t at) {
    tree->levels[0][at] = 0;
    for (size_t level = 1; level < tree->height; level++) {
        at /= JB_TREE_FAN;
        tree->levels[level][at] = greatest_of(tree->levels[level - 1] + at * JB_TREE_FAN);
    }
}
