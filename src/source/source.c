#include "source/source.h"

#include "base/numbers.h"

#include <stdlib.h>

jb_slice jb_slice_of(const jb_comm *comm, uint64_t rows) {
    uint64_t rank = (uint64_t)comm->rank, ranks = (uint64_t)comm->size;
    uint64_t first = jb_share_start(rows, rank, ranks);
    return (jb_slice){first, jb_share_start(rows, rank + 1, ranks) - first};
}

void jb_source_close(jb_source *source) {
    if (source)
        source->does->close(source);
}

jb_status jb_fail_for_column(const jb_source *source, const char *name, const char *const *names,
                             size_t count) {
    char *list = jb_list_words(names, count);
    const char *nearest = jb_nearest_word(name, names, count);
    if (nearest)
        jb_set_message("%s has no column '%s'; did you mean '%s'? Its columns are %s", source->name,
                       name, nearest, list);
    else
        jb_set_message("%s has no column '%s'; its columns are %s", source->name, name, list);
    free(list);
    return JB_FAILED;
}
