/* Status codes, the message that explains the latest failure, and notices for the user. */
#pragma once

#include <stdbool.h>

typedef enum {
    JB_OK = 0,
    JB_NO_MEMORY, /* over the budget: another plan may still fit */
    JB_FAILED,
    JB_USAGE,
} jb_status;

#define JB_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { JB_MESSAGE_SIZE = 2048 };

/* Replaces the message. The arguments may include jb_message(), to add context to it. */
void jb_set_message(const char *format, ...) JB_PRINTF(1);
const char *jb_message(void);

/* For a fault in a text: its line, and a line of marks under the place. Both are empty until set.
 */
typedef struct {
    char line[JB_MESSAGE_SIZE / 4], marks[JB_MESSAGE_SIZE / 4];
} jb_excerpt;
jb_excerpt *jb_message_excerpt(void);

/* Records a message that names the cause and the way out, and yields `status`. */
#define jb_fail(status, ...) (jb_set_message(__VA_ARGS__), (status))

/* Returns early on failure. Only for functions that have nothing to release. */
#define JB_TRY(call)                                                                               \
    do {                                                                                           \
        jb_status jb_try_status = (call);                                                          \
        if (jb_try_status != JB_OK)                                                                \
            return jb_try_status;                                                                  \
    } while (0)

/* Prints a line on standard error, without control characters. All ranks but the first are muted.
 */
void jb_notice(const char *format, ...) JB_PRINTF(1);
void jb_mute_notices(bool muted);
