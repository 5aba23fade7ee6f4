#include "sql/script.h"

void jb_script_free(jb_script *script) {
    jb_region_free(&script->region);
}
