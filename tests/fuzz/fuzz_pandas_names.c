/* The pickles in which pandas keeps column names. */
#include "fuzz.h"

#include "source/hdf5/pandas_names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    jb_words names = {0};
    jb_parse_pandas_names((const char *)data, size, &names);
    for (size_t i = 0; i < names.count; i++)
        REQUIRE(jb_words_contain(&names, names.items[i]));
    jb_words_free(&names);
    free(jb_parse_pandas_entry((const char *)data, size, "name"));
    free(jb_parse_pandas_zone((const char *)data, size, size % 2 ? "index" : NULL));
    return 0;
}
