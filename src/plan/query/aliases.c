#include "plan/query/aliases.h"

#include <string.h>

enum { LONGEST_TEXT = 60 };

static void add_aliases(jb_region *region, const jb_node *node, jb_aliases *aliases) {
    if (node->kind == JB_SCAN_NODE) {
        aliases->items =
            jb_region_grow(region, (void *)aliases->items, aliases->count, sizeof *aliases->items);
        aliases->items[aliases->count++] = node->scan.alias;
    }
    for (jb_side side = JB_LEFT; side < JB_SIDES && node->inputs[side]; side++)
        add_aliases(region, node->inputs[side], aliases);
}

jb_aliases jb_aliases_under(jb_region *region, const jb_node *node) {
    jb_aliases aliases = {0};
    add_aliases(region, node, &aliases);
    return aliases;
}

const char *jb_aliases_text(jb_region *region, const jb_node *node) {
    jb_aliases aliases = jb_aliases_under(region, node);
    const char *text = aliases.count ? jb_shortened(region, aliases.items[0], LONGEST_TEXT)
                                     : "a SELECT without FROM";
    for (size_t i = 1; i < aliases.count; i++) {
        if (strlen(text) + strlen(aliases.items[i]) > LONGEST_TEXT)
            return jb_region_format(region, "%s and %zu more", text, aliases.count - i);
        text = jb_region_format(region, "%s, %s", text, aliases.items[i]);
    }
    return text;
}
