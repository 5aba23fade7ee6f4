#include "exec/scale/numbering.h"

#include <float.h>

/* Misses get this many values for each of their rows where there is room, so that few merge; and a
 * type is widened before they have fewer than the least. */
enum { VALUES_PER_MISS = 16, LEAST_MISS_VALUES = 1024, SUFFIX_BITS = 6 };

/* The whole numbers from `low` up to, but without, `end`. */
typedef struct {
    __int128 low, end;
} range;

static __int128 lesser(__int128 a, __int128 b) {
    return a < b ? a : b;
}

static __int128 greater(__int128 a, __int128 b) {
    return a > b ? a : b;
}

static range range_of(jb_kind kind, size_t width) {
    if (kind == JB_FLOAT)
        return (range){0, (__int128)1 << (width == sizeof(float) ? FLT_MANT_DIG : DBL_MANT_DIG)};
    __int128 values = (__int128)1 << (8 * width);
    return kind == JB_SIGNED ? (range){-values / 2, values / 2} : (range){0, values};
}

/* What both columns hold. `*narrower` is the side that ends it. */
static range shared_range(const jb_column *const *pair, const size_t *added, jb_side *narrower) {
    range fact = range_of(pair[JB_FACT]->kind, pair[JB_FACT]->width + added[JB_FACT]);
    range dim = range_of(pair[JB_DIM]->kind, pair[JB_DIM]->width + added[JB_DIM]);
    *narrower = fact.end <= dim.end ? JB_FACT : JB_DIM;
    return (range){greater(fact.low, dim.low), lesser(fact.end, dim.end)};
}

static void deal_numbers(const jb_census *census, bool are_integers, jb_numbering *numbering) {
    const jb_column *const *pair = census->equalities[census->varied].columns;
    jb_side narrower = JB_FACT;
    range held = shared_range(pair, numbering->added_bytes, &narrower);
    __int128 keys = numbering->keys, spare = held.end - held.low - census->real_keys;
    __int128 least = greater(1, lesser(spare, jb_min(census->missed_rows, LEAST_MISS_VALUES)));
    while (held.end - held.low < keys + least) {
        numbering->added_bytes[narrower] +=
            pair[narrower]->width + numbering->added_bytes[narrower];
        held = shared_range(pair, numbering->added_bytes, &narrower);
    }
    __int128 values = held.end - held.low;
    __int128 misses = greater(
        least, lesser((values - keys) / 2, (__int128)VALUES_PER_MISS * census->missed_rows));
    __int128 lowest = are_integers ? (__int128)census->lowest : 0;
    __int128 span = are_integers ? (__int128)census->highest - lowest + 1 : 0;
    numbering->miss_values = (uint64_t)misses;
    numbering->extent = lesser(greater(keys, span * keys / census->real_keys), values - misses);
    numbering->lowest = lesser(greater(lowest, held.low), held.end - misses - numbering->extent);
}

jb_numbering jb_numbering_for(const jb_census *census, uint64_t keys, uint64_t copies) {
    jb_kind kind = census->equalities[census->varied].columns[JB_DIM]->kind;
    jb_numbering numbering = {.keys = keys};
    if (kind == JB_STRING) {
        numbering.added_bytes[JB_FACT] = numbering.added_bytes[JB_DIM] =
            jb_divide_up(jb_bits_for(copies), SUFFIX_BITS);
        return numbering;
    }
    /* Only a lone integer key can be dense, and so needs its gaps closed when dim shrinks. */
    bool is_lone_integer = census->equality_count == 1 && kind != JB_FLOAT;
    numbering.renumbers = keys > 0 && (copies > 1 || is_lone_integer);
    if (numbering.renumbers)
        deal_numbers(census, kind != JB_FLOAT, &numbering);
    return numbering;
}

jb_column jb_renumbered_column(const jb_census *census, const jb_numbering *numbering,
                               jb_side side) {
    jb_column column = *census->equalities[census->varied].columns[side];
    size_t added = numbering->added_bytes[side];
    column.width += column.overflows ? 0 : added;
    column.longest += added;
    column.mean_bytes += (double)added;
    if (added) { /* a bool, an enum or a half float no longer is one */
        column.stored_type = NULL;
        column.stored_type_size = 0;
    }
    return column;
}

long double jb_number_of_key(const jb_numbering *numbering, uint64_t place) {
    __int128 number = numbering->lowest + numbering->extent * place / numbering->keys;
    return (long double)number;
}

long double jb_number_of_miss(const jb_numbering *numbering, uint64_t hash) {
    return (long double)(numbering->lowest + numbering->extent +
                         jb_random_below(hash, numbering->miss_values));
}

jb_text jb_suffix_of_copy(const jb_numbering *numbering, uint64_t copy,
                          char room[JB_LONGEST_SUFFIX]) {
    size_t length = numbering->renumbers ? 0 : numbering->added_bytes[JB_DIM];
    for (size_t i = 0; i < length; i++, copy >>= SUFFIX_BITS)
        room[i] = (char)('0' + copy % (1U << SUFFIX_BITS));
    return (jb_text){room, length};
}
