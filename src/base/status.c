#include "base/status.h"

#include "base/words.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char message[JB_MESSAGE_SIZE];
static bool notices_muted;

void jb_set_message(const char *format, ...) {
    char next[JB_MESSAGE_SIZE] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next, sizeof next, format, arguments);
    va_end(arguments);
    memcpy(message, next, sizeof message);
}

const char *jb_message(void) {
    return message;
}

void jb_notice(const char *format, ...) {
    if (notices_muted)
        return;
    char line[JB_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    jb_make_printable(line);
    fprintf(stderr, "%s\n", line);
}

void jb_mute_notices(bool muted) {
    notices_muted = muted;
}

jb_excerpt *jb_message_excerpt(void) {
    static jb_excerpt excerpt;
    return &excerpt;
}
