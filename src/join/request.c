#include "join/request.h"

#include "expr/expression.h"

#include <string.h>

const char *const jb_join_type_names[JB_JOIN_TYPES] = {"inner", "left", "right",
                                                       "full",  "semi", "anti"};

static void add_once(jb_words *names, const char *name) {
    if (!jb_words_contain(names, name))
        jb_words_add(names, name, strlen(name));
}

static const char *compared_name(const jb_term *term, jb_side side) {
    return side == JB_LEFT ? term->left : term->right;
}

jb_words jb_named_columns(const jb_request *request, jb_side side) {
    jb_words names = {0};
    for (size_t i = 0; i < request->on.count; i++)
        add_once(&names, compared_name(&request->on.terms[i], side));
    for (size_t i = 0; i < request->filters[side].count; i++)
        add_once(&names, request->filters[side].terms[i].left);
    jb_region region = {0};
    jb_attributes read = {0};
    jb_list_attributes(&region, request->filters[side].predicate, &read);
    for (size_t i = 0; i < read.count; i++)
        add_once(&names, read.items[i]->key);
    jb_region_free(&region);
    for (size_t i = 0; i < request->selected[side].count; i++)
        add_once(&names, request->selected[side].items[i]);
    return names;
}

bool jb_uses_all_columns(const jb_request *request, jb_side side) {
    return request->select_all[side] && jb_reaches_result(request->how, side);
}

bool jb_carries_column(const jb_request *request, jb_side side, const char *name) {
    for (size_t i = 0; i < request->on.count; i++)
        if (strcmp(compared_name(&request->on.terms[i], side), name) == 0)
            return true;
    return jb_reaches_result(request->how, side) &&
           (request->select_all[side] || jb_words_contain(&request->selected[side], name));
}

void jb_request_free(jb_request *request) {
    jb_condition_free(&request->on);
    for (jb_side side = JB_LEFT; side < JB_SIDES; side++) {
        jb_condition_free(&request->filters[side]);
        jb_words_free(&request->selected[side]);
    }
}
