#include "bench/query/plan_tree.h"

#include "base/units.h"
#include "files/json_file.h"

static const char *figures_of(jb_region *region, const json_t *step) {
    if (!jb_field(step, "estimated_bytes"))
        return "";
    uint64_t estimate = jb_count_field(step, "estimated_bytes"),
             filters = jb_count_field(step, "join_filters");
    if (!jb_field(step, "rows"))
        return jb_region_format(region, ": estimated %s", jb_size_text(estimate).text);
    uint64_t rows = jb_count_field(step, "rows");
    const char *text =
        jb_region_format(region, ": %s row%s", jb_count_text(rows).text, rows == 1 ? "" : "s");
    if (filters > 0)
        text = jb_region_format(region, "%s after %d join filter%s", text, (int)filters,
                                filters == 1 ? "" : "s");
    text =
        jb_region_format(region, "%s, %s", text, jb_size_text(jb_count_field(step, "bytes")).text);
    if (jb_real_field(step, "seconds") > 0)
        text = jb_region_format(region, "%s, %s", text,
                                jb_seconds_text(jb_real_field(step, "seconds")).text);
    static const char *const moved[][2] = {
        {"broadcast", "broadcast"}, {"shuffle", "shuffled"}, {"spill", "spilled"}};
    for (size_t i = 0; i < 3; i++)
        if (jb_count_field(step, moved[i][0]) > 0)
            text = jb_region_format(region, "%s; %s %s", text, moved[i][1],
                                    jb_size_text(jb_count_field(step, moved[i][0])).text);
    return text;
}

static void add_lines(jb_region *region, const json_t *step, const char *branch, const char *indent,
                      json_t *lines) {
    const char *detail = jb_text_field(step, "detail"), *reason = jb_text_field(step, "reason");
    const json_t *inputs = jb_field(step, "inputs");
    json_array_append_new(lines,
                          json_sprintf("%s%s%s%s%s", branch, jb_text_field(step, "step"),
                                       *detail ? " " : "", detail, figures_of(region, step)));
    if (*reason)
        json_array_append_new(lines, json_sprintf("%s:  Why: %s", indent, reason));
    if (jb_field(step, "tip"))
        json_array_append_new(lines,
                              json_sprintf("%s:  Tip: %s", indent, jb_text_field(step, "tip")));
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        bool is_last = i + 1 == json_array_size(inputs);
        add_lines(region, json_array_get(inputs, i),
                  jb_region_format(region, "%s%s", indent, is_last ? "+- " : ":- "),
                  jb_region_format(region, "%s%s", indent, is_last ? "   " : ":  "), lines);
    }
}

void jb_add_plan_lines(const json_t *trees, json_t *lines) {
    jb_region region = {0};
    for (size_t i = 0; i < json_array_size(trees); i++)
        add_lines(&region, json_array_get(trees, i), "  ", "  ", lines);
    jb_region_free(&region);
}
