/* The columns of a stored table, described the same way for every layout. */
#pragma once

#include "source/hdf5/dataset.h"

typedef enum {
    JB_READABLE,
    JB_UNREADABLE,   /* `reason` is a clause: "it holds long doubles" */
    JB_NOT_A_COLUMN, /* `reason` says what it is instead: "a scalar" */
} jb_standing;

typedef enum { JB_ZERO_IS_NULL, JB_NONZERO_IS_NULL, JB_ZERO_BIT_IS_NULL } jb_mask_kind;

/* The numbers that stand for null: those listed, and those past a bound. */
typedef struct {
    const long double *values;
    size_t count;
    bool has_least, has_most;
    long double least, most; /* which the column's type can hold */
} jb_null_numbers;

typedef struct {
    const char *name;
    jb_standing standing;
    const char *reason;
    uint64_t rows;
    const char *dimension; /* the path of the netCDF dimension that the rows lie along; or NULL */
    /* In a table without rows, a column may have a type here but no dataset. */
    jb_field values;
    jb_field categories; /* if present, `values` are indexes into these, negative for null */
    jb_field offsets; /* if present, `values` are bytes, and these say where each string starts */
    jb_field mask;    /* of bytes */
    jb_mask_kind mask_kind;
    jb_field rounded;      /* if present, `values` are a decimal's unscaled ones: see decimals.h */
    const char *null_text; /* the string that stands for null; or NULL */
    jb_null_numbers nulls;
    jb_meaning meaning;
} jb_stored_column;

static inline const jb_value_type *jb_type_of_values(const jb_stored_column *column) {
    return column->categories.dataset ? &column->categories.type : &column->values.type;
}

typedef struct jb_dimension jb_dimension;

/* Owns everything that the functions below return. */
typedef struct {
    jb_input_file file;
    jb_stored_column *columns;
    size_t count;
    jb_dimension *dimensions; /* a list of those that netcdf.c has looked up */
    void **kept;
    size_t kept_count;
} jb_listing;

/* Leaves the file's handle open. */
void jb_listing_free(jb_listing *listing);
/* Takes over memory from malloc, and returns it. */
void *jb_listing_keep(jb_listing *listing, void *memory);
const char *jb_child_path(jb_listing *listing, const char *group, const char *name);

/* The pointer holds until the next column is added or the order changes. */
jb_stored_column *jb_add_column(jb_listing *listing, const char *name);
/* Marks `column`, with jb_message() as the reason, unless `status` is JB_OK. */
void jb_reject_on_failure(jb_listing *listing, jb_stored_column *column, jb_standing standing,
                          jb_status status);
/* Puts the columns that `names` has in that order, after the others. */
void jb_order_columns(jb_listing *listing, const jb_words *names);

/* Sets the row axis of an (n), (n,1) or (1,n) dataset. Else the message says what it is. */
jb_status jb_orient_vector(jb_dataset *dataset);
/* How many values each row holds in `member`, which is -1 unless the dataset is compound. */
uint64_t jb_values_per_row(const jb_dataset *dataset, int member);
/* Describes the one of those values that has this `index`. */
jb_status jb_describe_field(jb_listing *listing, jb_dataset *dataset, int member, size_t index,
                            jb_field *field);
/* For a dataset that has one value in each row. */
jb_status jb_describe_vector(jb_listing *listing, const char *path, jb_field *field);
/* Gives `column`, whose rows are known, the mask at `path`. */
jb_status jb_describe_mask(jb_listing *listing, const char *path, jb_mask_kind kind,
                           jb_stored_column *column);

void jb_add_null_numbers(jb_listing *listing, jb_stored_column *column, const long double *numbers,
                         size_t count);
static inline bool jb_has_null_numbers(const jb_stored_column *column) {
    return column->nulls.count || column->nulls.has_least || column->nulls.has_most;
}
/* Copies `text` into one of a meaning's attributes, unless it is NULL or does not fit. */
void jb_set_label(char *label, size_t size, const char *text);
/* Where `numpy_type` names a time type, notes the unit and the zone, and makes NaT null. Either
 * text may be NULL. */
void jb_mark_times(jb_listing *listing, jb_stored_column *column, const char *numpy_type,
                   const char *zone);
