/* The groups, links and attributes of an input file. Objects are named by absolute path, so that
 * layouts hold no handles. */
#pragma once

#include "source/hdf5/listing.h"

typedef enum { JB_ABSENT, JB_GROUP, JB_DATASET, JB_OTHER_OBJECT, JB_UNOPENABLE } jb_object_kind;

/* For the last two, jb_message() is a reason as for JB_NOT_A_COLUMN and JB_UNREADABLE. */
jb_object_kind jb_kind_of(jb_listing *listing, const char *path);
/* In creation order where the group tracks it, else by name. The caller frees them. */
jb_status jb_group_members(const jb_listing *listing, const char *path, jb_words *members);

/* These give NULL or false unless the attribute is one string, or one number. The listing owns
 * the text. */
const char *jb_text_attribute(jb_listing *listing, const char *path, const char *name);
bool jb_number_attribute(jb_listing *listing, const char *path, const char *name,
                         long double *number);

typedef struct {
    long double *values; /* the listing owns them */
    size_t count;
    bool are_floats;
    size_t width; /* of one, as stored */
} jb_numbers;

/* One number or a list of them; none where the attribute is absent or something else. */
jb_numbers jb_numbers_attribute(jb_listing *listing, const char *path, const char *name);
bool jb_attribute_starts(jb_listing *listing, const char *path, const char *name,
                         const char *prefix);
