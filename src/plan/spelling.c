#include "plan/spelling.h"

#include "base/memory.h"
#include "base/words.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* No side is suggested: what stands here by mistake is a table's name, and its spelling says
 * nothing of which side it is. */
static jb_status read_side(const char *text, jb_side *side) {
    const char *colon = strchr(text, ':');
    *side = colon && strcasecmp(colon + 1, jb_side_names[JB_FACT]) == 0 ? JB_FACT : JB_DIM;
    if (!colon || strcasecmp(colon + 1, jb_side_names[*side]) == 0)
        return JB_OK;
    return jb_fail(JB_USAGE,
                   "unknown side '%s'; the choices are fact, for the first table, and dim, for "
                   "the second",
                   colon + 1);
}

static jb_status read_sided(const char *what, const char *text, const char *const *names,
                            size_t count, int *choice, jb_side *side) {
    char *name = jb_format("%.*s", (int)strcspn(text, ":"), text);
    jb_status status = jb_choose_word(what, name, names, count, choice);
    free(name);
    return status == JB_OK ? read_side(text, side) : status;
}

jb_status jb_add_hint(const char *text, jb_situation *situation) {
    int hint = 0;
    jb_side side = JB_DIM;
    JB_TRY(read_sided("hint", text, jb_hint_names, JB_HINTS, &hint, &side));
    jb_give_hint(situation, (jb_hint)hint, side);
    return JB_OK;
}

jb_status jb_force_strategy(const char *text, jb_policy *policy) {
    int strategy = 0;
    JB_TRY(read_sided("strategy", text, jb_strategy_names, JB_STRATEGIES, &strategy,
                      &policy->forced_side));
    policy->forced = true;
    policy->forced_strategy = (jb_strategy)strategy;
    return jb_check_strategy(&policy->estimated, policy->forced_strategy);
}
