/* A set of keys that is small enough for the cache, and may answer "perhaps" for a key that is not
 * in it. Keys that crowd a range get a bit each, and are told apart exactly. Others go by their
 * codes into a Bloom filter, in which all bits of a code lie in one word. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { JB_BLOOM_BITS = 4 };
#define JB_WIDEST_KEY_SPAN ((uint64_t)1 << 30)

typedef struct {
    uint64_t *words;
    uint64_t word_count; /* below 2^32 */
    bool is_exact;
    /* If it is, bit i stands for the key `least + i`, and one more bit after `span` is clear. */
    uint64_t least, span;
} jb_key_filter;

static inline uint64_t *jb_bloom_word(const jb_key_filter *filter, uint64_t code) {
    return filter->words + ((code >> 32) * filter->word_count >> 32);
}

static inline uint64_t jb_bloom_bits(uint64_t code) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < JB_BLOOM_BITS; i++)
        bits |= (uint64_t)1 << (code >> 6 * i & 63);
    return bits;
}

static inline void jb_bloom_add(const jb_key_filter *filter, uint64_t code) {
    *jb_bloom_word(filter, code) |= jb_bloom_bits(code);
}

/* The chance that an absent key passes, from how full its first words are. */
static inline double jb_false_positive_rate(const jb_key_filter *filter) {
    uint64_t count = filter->word_count < 4096 ? filter->word_count : 4096;
    double sum = 0;
    for (uint64_t i = 0; !filter->is_exact && i < count; i++) {
        double chance = 1;
        for (unsigned bit = 0; bit < JB_BLOOM_BITS; bit++)
            chance *= __builtin_popcountll(filter->words[i]) / 64.0;
        sum += chance;
    }
    return sum / (double)count;
}
