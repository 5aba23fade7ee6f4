#include "files/path.h"

#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

int jb_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

char *jb_folder_of(const char *path) {
    int length = jb_folder_length(path);
    return length ? jb_format("%.*s", length > 1 ? length - 1 : 1, path) : jb_format(".");
}

char *jb_follow_links(const char *path) {
    char *current = jb_format("%s", path);
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0)
            break;
        int kept = link[0] == '/' ? 0 : jb_folder_length(current);
        char *next = jb_format("%.*s%.*s", kept, current, (int)length, link);
        free(current);
        current = next;
    }
    return current;
}
