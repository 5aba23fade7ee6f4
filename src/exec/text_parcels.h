/* Long values on the wire: parcels of whole words, each with a part of one value. */
#pragma once

#include "files/text_store.h"
#include "kernel/kernels.h"

enum { JB_PARCEL_HEADER_WORDS = 3, JB_FEWEST_PARCEL_WORDS = 16 };

/* Puts as much of the value from `*offset` on into `bin` as has room, and moves both on. False if
 * some is left. */
bool jb_pack_parcel(jb_text_id id, jb_text text, size_t *offset, jb_bin *bin);

/* Adds the parts in any number of whole parcels to `store`. */
jb_status jb_unpack_parcels(const uint64_t *words, size_t count, jb_text_store *store);
