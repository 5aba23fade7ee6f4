/* A tree over an array of values, in which each level has one for every eight below it. A step of a
 * search therefore reads one cache line. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { JB_TREE_BITS = 3, JB_TREE_FAN = 1 << JB_TREE_BITS, JB_MOST_TREE_LEVELS = 12 };
#define JB_NOT_FOUND SIZE_MAX

typedef struct {
    uint64_t *levels[JB_MOST_TREE_LEVELS]; /* the first has the values */
    size_t height;
} jb_line_tree;

typedef enum { JB_LAST_OF_EACH, JB_GREATEST_OF_EACH } jb_tree_kind;

static inline size_t jb_tree_words(size_t count) {
    return count + count / (JB_TREE_FAN - 1) + (size_t)2 * JB_MOST_TREE_LEVELS * JB_TREE_FAN;
}

/* `words` has that much room, and starts with the values. */
jb_line_tree jb_line_tree_of(uint64_t *words, size_t count, jb_tree_kind kind);
/* Makes a value 0, in a tree of the greatest. */
void jb_drop_from_tree(const jb_line_tree *tree, size_t at);
