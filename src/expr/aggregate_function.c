#include "expr/aggregate_function.h"

#include "base/numbers.h"
#include "table/decimal.h"

const char *const jb_aggregate_names[JB_AGGREGATE_FUNCTIONS] = {"count", "sum", "min", "max",
                                                                "avg"};

/* As in Spark. */
enum { DIGITS_THAT_A_SUM_ADDS = 10 };

jb_status jb_aggregate_type(jb_aggregate_function function, jb_type argument, jb_type *result) {
    *result = function == JB_COUNT ? (jb_type){.kind = JB_INTEGER_TYPE} : argument;
    if (function != JB_SUM && function != JB_AVG)
        return JB_OK;
    jb_type_kind kind = argument.kind;
    if (kind != JB_INTEGER_TYPE && kind != JB_DECIMAL_TYPE && kind != JB_DOUBLE_TYPE &&
        kind != JB_NULL_TYPE)
        return jb_fail(JB_USAGE, "%s takes a number, and not a value of type %s",
                       jb_aggregate_names[function], jb_type_text(argument).text);
    if (function == JB_AVG || kind == JB_NULL_TYPE)
        *result = (jb_type){.kind = JB_DOUBLE_TYPE};
    else if (kind == JB_DECIMAL_TYPE)
        result->precision =
            (uint8_t)jb_min(argument.precision + DIGITS_THAT_A_SUM_ADDS, JB_MAX_WIDE_DIGITS);
    return JB_OK;
}
