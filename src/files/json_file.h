/* JSON in files that all ranks need or that people read, and terse access to its fields. */
#pragma once

#include "comm/comm.h"

#include <jansson.h>

/* Collective. Rank 0 reads the file and every rank gets the value. `what` names it in messages. */
jb_status jb_read_json(const jb_comm *comm, const char *what, const char *path, json_t **value);
/* Indented, and whole or not at all; `-` is standard output. */
jb_status jb_write_json(const char *path, const json_t *value);
/* Collective. Gives the other ranks a copy of rank 0's value. */
void jb_share_json(const jb_comm *comm, json_t **value);

/* A string, with `?` for the bytes of text that is not UTF-8; null for NULL. */
json_t *jb_json_text(const char *text);
/* A number; null where it is not finite. */
json_t *jb_json_real(double value);
static inline json_t *jb_json_count(uint64_t value) {
    return json_integer((json_int_t)value);
}

/* The field at a path such as "seconds.join.median": NULL, 0 or "" where it is missing. */
json_t *jb_field(const json_t *object, const char *path);
double jb_real_field(const json_t *object, const char *path);
uint64_t jb_count_field(const json_t *object, const char *path);
const char *jb_text_field(const json_t *object, const char *path);
