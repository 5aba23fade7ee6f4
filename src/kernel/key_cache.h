/* Shortcuts for a few one-word keys, which spare a row the mixing of its key into a code. Their
 * hashes are weak, but keys that crowd them only lose the shortcut. */
#pragma once

#include "kernel/entry.h"

#define JB_KEY_CACHE_FACTORS 0x85ebca6b9e3779b1U /* one for each half of a key */

/* Some entries of an index, under their keys in place of codes. A key has one slot, so a lookup is
 * one load, and a key that another has displaced is not found. */
typedef struct {
    jb_entry *slots; /* a free one repeats an entry, which lets no stranger in */
    unsigned bits;   /* there are 2^bits */
} jb_key_cache;

static inline jb_entry *jb_key_cache_slot(const jb_key_cache *cache, uint64_t key) {
    uint64_t sum = key * JB_KEY_CACHE_FACTORS + (key >> 32) * (JB_KEY_CACHE_FACTORS >> 32);
    return cache->slots + ((uint32_t)sum >> (32 - cache->bits));
}

/* Rules out most keys that are not among a few, each of which has set its byte. */
typedef struct {
    uint8_t *bytes;
    unsigned bits; /* there are 2^bits */
} jb_key_sketch;

static inline uint8_t *jb_sketch_byte(const jb_key_sketch *sketch, uint64_t key) {
    return sketch->bytes + (key * 0x9e3779b97f4a7c15U >> (64 - sketch->bits));
}
