/* A filter's literal, in the terms of its column. Rows are then tested as they are stored, and
 * statistics, which describe stored numbers, can judge the test. */
#pragma once

#include "expr/condition.h"

/* Gives `term` with a plain number in place of a date, a decimal or an enum's name, and with the
 * operator that keeps the same rows: on whole days, `< noon` becomes `<= that day`. For a packed
 * column the number is an unpacked one. The caller frees both strings of the result. */
jb_term jb_numeric_term(const jb_term *term, const jb_column *column);

/* Turns such a term on a packed column into about the same on its stored numbers. */
void jb_pack_term(const jb_column *column, jb_term *term);

/* Fails with what `column` takes instead of `literal`. */
jb_status jb_refuse_literal(const jb_column *column, const char *literal);

/* Warns of a bare literal that is valid, but unlikely to mean what its writer thinks. */
void jb_warn_of_literal(const jb_term *term, const jb_column *column);
