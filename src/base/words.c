#include "base/words.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_COMPARED = 64, LONGEST_LIST = 1000 };

void jb_words_add(jb_words *words, const char *text, size_t length) {
    words->items = jb_resize(words->items, words->count + 1, sizeof *words->items);
    words->items[words->count++] = jb_format("%.*s", (int)length, text);
}

bool jb_words_contain(const jb_words *words, const char *word) {
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

void jb_words_free(jb_words *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (jb_words){0};
}

char *jb_list_words(const char *const *words, size_t count) {
    char *list = jb_format("%s", count ? words[0] : "none");
    for (size_t i = 1; i < count; i++) {
        bool full = strlen(list) > LONGEST_LIST;
        char *longer = full ? jb_format("%s and %zu more", list, count - i)
                            : jb_format("%s, %s", list, words[i]);
        free(list);
        list = longer;
        if (full)
            break;
    }
    return list;
}

/* Levenshtein distance, ignoring letter case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t row[LONGEST_COMPARED + 1], length = strnlen(b, LONGEST_COMPARED);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i] && i < LONGEST_COMPARED; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = jb_min(replace, jb_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *jb_nearest_word(const char *given, const char *const *words, size_t count) {
    const char *nearest = NULL;
    size_t least = strlen(given) / 2 + 1;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(given, words[i]);
        if (distance < least) {
            least = distance;
            nearest = words[i];
        }
    }
    return nearest;
}

static bool has_the_letters(const char *given, const char *letters) {
    for (; *given; given++)
        if (*given != '_' && tolower((unsigned char)*given) != *letters++)
            return false;
    return !*letters;
}

/* Spark takes its join types and hints in any letter case, and has several names for most. */
static const char *from_spark(const char *given) {
    static const char *const names[][2] = {{"inner", "inner"},
                                           {"left", "left"},
                                           {"leftouter", "left"},
                                           {"right", "right"},
                                           {"rightouter", "right"},
                                           {"full", "full"},
                                           {"fullouter", "full"},
                                           {"semi", "semi"},
                                           {"leftsemi", "semi"},
                                           {"anti", "anti"},
                                           {"leftanti", "anti"},
                                           {"broadcast", "broadcast"},
                                           {"broadcastjoin", "broadcast"},
                                           {"mapjoin", "broadcast"},
                                           {"merge", "merge"},
                                           {"mergejoin", "merge"},
                                           {"shufflemerge", "merge"},
                                           {"range", "range"},
                                           {"shufflehash", "shuffle_hash"},
                                           {"shufflereplicatenl", "shuffle_replicate_nl"}};
    for (size_t i = 0; i < JB_COUNT_OF(names); i++)
        if (has_the_letters(given, names[i][0]))
            return names[i][1];
    return given;
}

jb_status jb_choose_word(const char *what, const char *given, const char *const *words,
                         size_t count, int *index) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(given, words[i]) == 0 || strcmp(from_spark(given), words[i]) == 0) {
            *index = (int)i;
            return JB_OK;
        }
    }
    char *list = jb_list_words(words, count);
    const char *nearest = jb_nearest_word(given, words, count);
    if (nearest)
        jb_set_message("unknown %s '%s'; did you mean '%s'? The choices are %s", what, given,
                       nearest, list);
    else
        jb_set_message("unknown %s '%s'; the choices are %s", what, given, list);
    free(list);
    return JB_USAGE;
}

void jb_make_printable(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (*at == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0) /* C1 controls, in UTF-8 */
            *at = at[1] = '?';
        else if (*at < ' ' || *at == 0x7F)
            *at = '?';
    }
}

char *jb_path_for_shell(const char *path) {
    bool is_plain = *path != '\0';
    char *quoted = jb_new(4 * strlen(path) + 1, 1), *end = quoted;
    for (const char *at = path; *at; at++) {
        is_plain &= isalnum((unsigned char)*at) || strchr("_-./:,+@%", *at);
        if (*at == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *at;
    }
    const char *quote = is_plain ? "" : "'";
    char *word = jb_format("%s%s%s%s", quote, *path == '-' ? "./" : "", quoted, quote);
    free(quoted);
    return word;
}
