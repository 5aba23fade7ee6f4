/* What the files that make the Star Schema Benchmark's tables share. */
#pragma once

#include "source/random.h"
#include "source/ssb.h"

enum {
    JB_SSB_DAYS = 2557,   /* 1992 to 1998 */
    JB_SSB_PAIR_ROWS = 8, /* of two neighbouring orders */
    JB_SSB_TEXT_ROOM = 32,
    JB_SSB_MOST_CHANCES = 16,
};

typedef struct {
    uint64_t rows[JB_SSB_TABLES];
    uint64_t streams[JB_SSB_MOST_CHANCES]; /* one for each of a table's uses of chance */
    int32_t date_keys[JB_SSB_DAYS];
} jb_ssb_maker;

/* Either a number, or a text that `spell` writes over zero bytes. */
typedef struct {
    const char *name; /* NULL after a table's last column */
    uint64_t (*number)(const jb_ssb_maker *maker, uint64_t row);
    void (*spell)(const jb_ssb_maker *maker, uint64_t row, char *text);
    size_t text_bytes;
    bool may_pass_32_bits;
} jb_ssb_column;

extern const jb_ssb_column jb_ssb_lineorder[], jb_ssb_customer[], jb_ssb_supplier[], jb_ssb_part[],
    jb_ssb_date[];

void jb_ssb_list_date_keys(int32_t keys[JB_SSB_DAYS]);

/* Uniform from `least` to `most`. */
static inline uint64_t jb_ssb_draw(const jb_ssb_maker *maker, unsigned chance, uint64_t position,
                                   uint64_t least, uint64_t most) {
    return least + jb_random_below(jb_random(maker->streams[chance], position), most - least + 1);
}

#define JB_SSB_PICK(maker, chance, position, choices)                                              \
    (choices)[jb_ssb_draw(maker, chance, position, 0, JB_COUNT_OF(choices) - 1)]
