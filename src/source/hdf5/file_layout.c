#include "source/hdf5/file_layout.h"

#include "base/numbers.h"

#include <string.h>

enum { DEEPEST_SEARCH = 8, MOST_SEARCHED = 2000 };

/* The first to recognise an object reads it, so the plain group comes last. */
static const jb_file_layout *const layouts[] = {
    &jb_pandas_fixed_layout, &jb_pandas_table_layout, &jb_vaex_layout,
    &jb_compound_layout,     &jb_group_layout,
};

const jb_file_layout *jb_find_layout(jb_listing *listing, const char *path, jb_object_kind kind) {
    for (size_t i = 0; i < JB_COUNT_OF(layouts); i++)
        if (layouts[i]->recognises(listing, path, kind))
            return layouts[i];
    return NULL;
}

bool jb_has_columns(const jb_listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        if (listing->columns[i].standing != JB_NOT_A_COLUMN)
            return true;
    return false;
}

bool jb_is_reserved_name(const char *name) {
    return strcmp(name, "_valid") == 0 || strcmp(name, "_exact") == 0 ||
           strcmp(name, "#refs#") == 0 || strcmp(name, "#subsystem#") == 0;
}

typedef struct {
    size_t searched;
    bool gave_up;
} search_state;

static void search(hid_t file, const char *path, int depth, search_state *state, jb_words *paths) {
    jb_listing listing = {.file.handle = file};
    const jb_file_layout *layout = jb_find_layout(&listing, path, jb_kind_of(&listing, path));
    if (layout && layout->list_columns(&listing, path) == JB_OK && jb_has_columns(&listing))
        jb_words_add(paths, path, strlen(path));
    jb_words members = {0};
    if (layout == &jb_group_layout &&
        (depth == DEEPEST_SEARCH || jb_group_members(&listing, path, &members) != JB_OK))
        state->gave_up = true;
    for (size_t i = 0; i < members.count && ++state->searched < MOST_SEARCHED; i++) {
        const char *name = members.items[i];
        bool search_index = strncmp(name, "_i_", 3) == 0; /* PyTables' */
        if (!jb_is_reserved_name(name) && !search_index)
            search(file, jb_child_path(&listing, path, name), depth + 1, state, paths);
    }
    jb_words_free(&members);
    jb_listing_free(&listing);
}

bool jb_find_tables(hid_t file, jb_words *paths) {
    search_state state = {0};
    search(file, "/", 0, &state, paths);
    return !state.gave_up && state.searched < MOST_SEARCHED;
}
