#include "stats/datum.h"

#include "base/numbers.h"
#include "expr/condition.h"

#include <math.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { HASH_DIGITS = 16 };

int jb_compare_data(const jb_datum *a, const jb_datum *b) {
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return memcmp(a->text, b->text, sizeof a->text);
}

size_t jb_unpadded_length(const unsigned char *text, size_t width) {
    static const unsigned char zeros[8];
    while (width >= sizeof zeros && memcmp(text + width - sizeof zeros, zeros, sizeof zeros) == 0)
        width -= sizeof zeros;
    while (width > 0 && text[width - 1] == 0)
        width--;
    return width;
}

uint64_t jb_hash_text(const unsigned char *text, size_t length) {
    return XXH64(text, length, 0);
}

static bool continues_character(unsigned char byte) {
    return (byte & 0xc0) == 0x80;
}

jb_datum jb_text_datum(const unsigned char *text, size_t length) {
    jb_datum datum = {0};
    if (length <= sizeof datum.text) {
        memcpy(datum.text, text, length);
        return datum;
    }
    size_t kept = sizeof datum.text - HASH_DIGITS - 1;
    for (int i = 0; i < 3 && continues_character(text[kept]); i++)
        kept--;
    memcpy(datum.text, text, kept);
    datum.text[kept++] = '~';
    uint64_t hash = jb_hash_text(text, length);
    for (size_t i = 0; i < HASH_DIGITS; i++, hash <<= 4)
        datum.text[kept + i] = (unsigned char)"0123456789abcdef"[hash >> 60];
    return datum;
}

bool jb_literal_datum(const char *literal, jb_kind kind, jb_datum *datum) {
    if (kind == JB_STRING) {
        *datum = jb_text_datum((const unsigned char *)literal, strlen(literal));
        return true;
    }
    jb_kind read_as = JB_SIGNED;
    uint64_t bits = 0;
    if (!jb_parse_literal(literal, &read_as, &bits))
        return false;
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    *datum = (jb_datum){.number = read_as == JB_FLOAT    ? (long double)real
                                  : read_as == JB_SIGNED ? (long double)(int64_t)bits
                                                         : (long double)bits};
    return true;
}

/* Eight bytes of text as the digits of a number in base 256. */
static long double text_as_number(const jb_datum *datum, size_t first) {
    uint64_t number = 0;
    for (size_t i = first; i < first + 8; i++)
        number = number << 8 | (i < sizeof datum->text ? datum->text[i] : 0);
    return (long double)number;
}

double jb_interpolate(const jb_datum *low, const jb_datum *value, const jb_datum *high) {
    long double from = low->number, at = value->number, to = high->number;
    if (from == to) {
        size_t shared = 0;
        while (shared < sizeof low->text && low->text[shared] == high->text[shared])
            shared++;
        from = text_as_number(low, shared);
        at = text_as_number(value, shared);
        to = text_as_number(high, shared);
    }
    if (at == from)
        return 0;
    return isfinite(to - from) ? (double)((at - from) / (to - from)) : 0.5;
}
