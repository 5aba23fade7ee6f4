/* What needs a calendar: the fields of a time, and adding months to one. */
#include "expr/operation.h"

enum { MONTHS_IN_QUARTER = 3, SIXTY = 60 };

typedef struct {
    int64_t days, ticks; /* the latter within the day */
} day_and_time;

static int64_t ticks_in_day(jb_type type) {
    return JB_DAY / jb_tick_of(type);
}

static day_and_time split(const jb_operation *time, size_t i) {
    if (time->type.kind == JB_DATE_TYPE)
        return (day_and_time){time->low[i], 0};
    int64_t length = ticks_in_day(time->type), rest = time->low[i] % length;
    return (day_and_time){time->low[i] / length - (rest < 0), rest < 0 ? rest + length : rest};
}

static jb_status extract_of_date(jb_operation *self, size_t i) {
    jb_date date = jb_date_of(split(self->operands[0], i).days, self->operands[0]->type.calendar);
    const int64_t fields[] = {date.year, (date.month - 1) / MONTHS_IN_QUARTER + 1, date.month,
                              date.day};
    ((int64_t *)self->room)[i] = fields[self->expr->field];
    return JB_OK;
}

static jb_status extract_of_time(jb_operation *self, size_t i) {
    int64_t seconds =
        split(self->operands[0], i).ticks * jb_tick_of(self->operands[0]->type) / JB_SECOND;
    const int64_t fields[] = {seconds / SIXTY / SIXTY, seconds / SIXTY % SIXTY, seconds % SIXTY};
    ((int64_t *)self->room)[i] = fields[self->expr->field - JB_HOUR_FIELD];
    return JB_OK;
}

static jb_date first_of_month(jb_wide months) {
    jb_wide year = jb_divide_down(months, JB_MONTHS_IN_YEAR);
    return (jb_date){(int64_t)year, (int64_t)(months - year * JB_MONTHS_IN_YEAR) + 1, 1};
}

/* A day that the new month lacks becomes its last. */
static jb_status add_months(jb_operation *self, size_t i) {
    jb_calendar calendar = self->type.calendar;
    day_and_time time = split(self->operands[0], i);
    jb_date from = jb_date_of(time.days, calendar);
    jb_wide added = self->operands[1]->low[i];
    jb_wide months = (jb_wide)from.year * JB_MONTHS_IN_YEAR + from.month - 1 +
                     (self->expr->op == JB_ADD_OP ? added : -added);
    jb_date to = first_of_month(months);
    to.day = from.day;
    jb_wide days = jb_days_since_1970(to, calendar);
    jb_wide last = jb_days_since_1970(first_of_month(months + 1), calendar) - 1;
    return jb_put_integer(self, i,
                          (days < last ? days : last) * ticks_in_day(self->type) + time.ticks);
}

void jb_prepare_time_function(const jb_evaluation *evaluation, jb_operation *self) {
    jb_prepare_operands(evaluation, NULL, self);
    self->compute_row = self->expr->op != JB_EXTRACT_OP     ? add_months
                        : self->expr->field < JB_HOUR_FIELD ? extract_of_date
                                                            : extract_of_time;
}
