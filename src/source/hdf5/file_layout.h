/* The ways in which programs lay a table out in HDF5. To add one, write a layout_NAME.c that fills
 * a listing, declare it here, and put it in the table in file_layout.c. */
#pragma once

#include "source/hdf5/objects.h"

typedef struct {
    /* Whether the object at `path` is in this layout. */
    bool (*recognises)(jb_listing *listing, const char *path, jb_object_kind kind);
    /* Adds its columns. Trouble with one column is noted on that column, and is no failure. */
    jb_status (*list_columns)(jb_listing *listing, const char *path);
    bool importable; /* joinbench-import reads it, and so is a way out for what we cannot read */
} jb_file_layout;

extern const jb_file_layout jb_pandas_fixed_layout, jb_pandas_table_layout, jb_vaex_layout,
    jb_compound_layout, jb_group_layout;

/* NULL where the object is no table. */
const jb_file_layout *jb_find_layout(jb_listing *listing, const char *path, jb_object_kind kind);

/* Whether anything listed is a column, readable or not. */
bool jb_has_columns(const jb_listing *listing);
/* Names that MATLAB and we give to groups that are neither columns nor tables. */
bool jb_is_reserved_name(const char *name);

/* Adds the paths of the file's tables, as far as a brief search finds them. Returns whether it saw
 * the whole file. */
bool jb_find_tables(hid_t file, jb_words *paths);
