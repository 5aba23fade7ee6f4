#include "exec/binding.h"

#include "base/numbers.h"
#include "comm/collectives.h"
#include "source/text_forms.h"

#include <stdlib.h>

static jb_status check_sides_of_terms(const jb_condition *on, const jb_source *left,
                                      const jb_source *right) {
    for (const jb_term *term = on->terms; term < on->terms + on->count; term++)
        if (!left->does->has_column(left, term->left) &&
            right->does->has_column(right, term->left) && left->does->has_column(left, term->right))
            return jb_fail(JB_FAILED,
                           "%s has no column '%s', but %s has; in --on, write the first table's "
                           "column, '%s', on the left",
                           left->name, term->left, right->name, term->right);
    return JB_OK;
}

jb_status jb_choose_columns(const jb_comm *comm, const jb_request *request,
                            jb_source *const sources[JB_SIDES]) {
    jb_status status =
        jb_agree(comm, check_sides_of_terms(&request->on, sources[JB_LEFT], sources[JB_RIGHT]));
    for (jb_side side = JB_LEFT; status == JB_OK && side < JB_SIDES; side++) {
        jb_words names = jb_named_columns(request, side);
        status = sources[side]->does->choose(sources[side], &names,
                                             jb_uses_all_columns(request, side) ? JB_ALL_COLUMNS
                                                                                : JB_NAMED_COLUMNS);
        jb_words_free(&names);
    }
    return status;
}

jb_status jb_measure_sources(const jb_comm *comm, const jb_request *request,
                             jb_source *const sources[JB_SIDES], const uint64_t rows[JB_SIDES]) {
    jb_equal_columns *equalities = jb_new(request->on.count, sizeof *equalities);
    size_t count = 0;
    for (const jb_term *term = request->on.terms; term < request->on.terms + request->on.count;
         term++)
        if (term->op == JB_EQUAL)
            equalities[count++] =
                (jb_equal_columns){{JB_LEFT, JB_RIGHT}, {term->left, term->right}};
    jb_status status = jb_choose_text_forms(comm, sources, rows, JB_SIDES, equalities, count);
    free(equalities);
    return status;
}

jb_status jb_bind_sources(const jb_request *request, jb_source *const sources[JB_SIDES],
                          jb_join *join) {
    bool is_first = !join->schemas[JB_LEFT];
    jb_join_free(join);
    JB_TRY(jb_join_bind(
        request, (const jb_schema *[]){&sources[JB_LEFT]->schema, &sources[JB_RIGHT]->schema},
        join));
    if (is_first)
        jb_warn_of_join(request, join);
    return JB_OK;
}

jb_status jb_check_same_table(const jb_comm *comm, const jb_source *source) {
    uint64_t shape = jb_scramble(source->rows) + jb_schema_row_bytes(&source->schema);
    if (jb_comm_min(comm, shape) == jb_comm_max(comm, shape))
        return JB_OK;
    return jb_fail(JB_FAILED,
                   "the ranks see different tables under the name %s; put it on a "
                   "file system that they share",
                   source->name);
}
