#include "exec/text_parcels.h"

#include "base/numbers.h"

#include <string.h>

/* The third word of a header. A part is whole words, but for a value's last. */
enum { LENGTH_BITS = 25, OFFSET_BITS = 21, MOST_PART_WORDS = (1 << 18) - 1 };
_Static_assert(JB_MAX_STRING_BYTES <= 8 << OFFSET_BITS, "an offset counts words");

bool jb_pack_parcel(jb_text_id id, jb_text text, size_t *offset, jb_bin *bin) {
    while (*offset < text.length && bin->end - bin->next > JB_PARCEL_HEADER_WORDS) {
        size_t room =
            jb_min((size_t)(bin->end - bin->next) - JB_PARCEL_HEADER_WORDS, MOST_PART_WORDS);
        size_t bytes = jb_min(text.length - *offset, 8 * room), words = jb_divide_up(bytes, 8);
        *bin->next++ = id.last;
        *bin->next++ = id.before;
        *bin->next++ = (words << OFFSET_BITS | *offset / 8) << LENGTH_BITS | text.length;
        bin->next[words - 1] = 0;
        memcpy(bin->next, text.bytes + *offset, bytes);
        bin->next += words;
        *offset += bytes;
    }
    return *offset == text.length;
}

jb_status jb_unpack_parcels(const uint64_t *words, size_t count, jb_text_store *store) {
    for (const uint64_t *end = words + count; words < end;) {
        jb_text_id id = {words[0], words[1]};
        size_t length = words[2] % (1 << LENGTH_BITS),
               part_words = words[2] >> (LENGTH_BITS + OFFSET_BITS);
        size_t offset = 8 * ((words[2] >> LENGTH_BITS) % (1 << OFFSET_BITS));
        words += JB_PARCEL_HEADER_WORDS;
        jb_text part = {(const char *)words, jb_min(8 * part_words, length - offset)};
        JB_TRY(jb_text_store_add_part(store, id, length, offset, part));
        words += part_words;
    }
    return JB_OK;
}
