/* Some entries of an index, under their one-word keys in place of codes. A key has one slot, so a
 * lookup takes a cheap hash and one load, and a key that another has displaced is not found. */
#pragma once

#include "kernel/entry.h"

enum { JB_KEY_CACHE_BITS = 13, JB_KEY_CACHE_SLOTS = 1 << JB_KEY_CACHE_BITS };

typedef struct {
    jb_entry slots[JB_KEY_CACHE_SLOTS]; /* a free one repeats an entry, which lets no stranger in */
} jb_key_cache;

static inline uint32_t jb_key_cache_slot(uint64_t key) {
    return ((uint32_t)key * 0x9e3779b1U + (uint32_t)(key >> 32) * 0x85ebca6bU) >>
           (32 - JB_KEY_CACHE_BITS);
}
