/* AND, OR, CASE and COALESCE. Each operand sees only the rows that those before it left undecided,
 * so a branch that is not taken cannot fail. */
#include "expr/operation.h"

#include <string.h>

/* Some of the operation's rows: which of the batch's they are, and where their values go. */
typedef struct {
    uint32_t *rows, *places;
    size_t count;
} subset;

typedef struct {
    const jb_batch *batch;
    subset open, taken;
    uint32_t **branch_rows; /* by operand: text is read from them later */
} branching;

static jb_picked_rows rows_of(const branching *b, const subset *some) {
    return (jb_picked_rows){b->batch, some->rows, some->count};
}

static branching *start(jb_operation *self, jb_picked_rows rows) {
    branching *b = self->state;
    b->batch = rows.batch;
    b->open.count = rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        b->open.rows[i] = jb_picked_row(rows, i);
        b->open.places[i] = (uint32_t)i;
    }
    self->valid = self->valid_room;
    self->high = NULL;
    if (self->high_room)
        memset(self->high_room, 0, rows.count * sizeof *self->high_room);
    return b;
}

static void copy_row(const subset *from, size_t i, subset *to, bool is_kept) {
    to->rows[to->count] = from->rows[i];
    to->places[to->count] = from->places[i];
    to->count += is_kept;
}

static jb_status connect(jb_operation *self, jb_picked_rows rows) {
    branching *b = start(self, rows);
    int64_t *out = self->room, deciding = self->expr->op == JB_OR_OP;
    memset(self->valid_room, 1, rows.count);
    for (size_t number = 0; number < self->operand_count && b->open.count > 0; number++) {
        jb_operation *operand = self->operands[number];
        JB_TRY(jb_compute(operand, rows_of(b, &b->open)));
        subset before = b->open;
        b->open.count = 0;
        for (size_t i = 0; i < before.count; i++) {
            bool is_valid = jb_is_valid(operand, i);
            bool decides = is_valid && operand->low[i] == deciding;
            uint32_t place = before.places[i];
            out[place] = decides == deciding;
            self->valid_room[place] = decides || (is_valid && self->valid_room[place]);
            copy_row(&before, i, &b->open, !decides);
        }
    }
    return JB_OK;
}

/* The word of a text says which operand has it, and where. */
static jb_status take_branch(jb_operation *self, size_t number, const subset *some) {
    const branching *b = self->state;
    jb_operation *operand = self->operands[number];
    jb_picked_rows rows = rows_of(b, some);
    if (some->count == 0)
        return JB_OK;
    if (b->branch_rows)
        rows.picks = memcpy(b->branch_rows[number], rows.picks, rows.count * sizeof *rows.picks);
    JB_TRY(jb_compute(operand, rows));
    int64_t *out = self->room;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t place = some->places[i];
        self->valid_room[place] = jb_is_valid(operand, i);
        if (b->branch_rows)
            out[place] = (int64_t)(number * JB_BATCH_ROWS + i);
        else
            memcpy(&out[place], &operand->low[i], sizeof *out);
    }
    for (size_t i = 0; self->high_room && (operand->high || self->high) && i < rows.count; i++)
        self->high_room[some->places[i]] = operand->high ? operand->high[i] : 0;
    self->high = operand->high ? self->high_room : self->high;
    return JB_OK;
}

static jb_text branch_text(jb_operation *self, size_t i) {
    jb_operation *operand = self->operands[self->low[i] / JB_BATCH_ROWS];
    return operand->text_at(operand, (size_t)(self->low[i] % JB_BATCH_ROWS));
}

static jb_status choose_case(jb_operation *self, jb_picked_rows rows) {
    branching *b = start(self, rows);
    for (size_t number = 0; number + 1 < self->operand_count && b->open.count > 0; number += 2) {
        jb_operation *condition = self->operands[number];
        JB_TRY(jb_compute(condition, rows_of(b, &b->open)));
        subset before = b->open;
        b->open.count = b->taken.count = 0;
        for (size_t i = 0; i < before.count; i++) {
            bool holds = jb_is_valid(condition, i) & (condition->low[i] != 0);
            copy_row(&before, i, &b->taken, holds);
            copy_row(&before, i, &b->open, !holds);
        }
        JB_TRY(take_branch(self, number + 1, &b->taken));
    }
    return take_branch(self, self->operand_count - 1, &b->open);
}

static jb_status coalesce(jb_operation *self, jb_picked_rows rows) {
    branching *b = start(self, rows);
    for (size_t number = 0; number < self->operand_count; number++) {
        JB_TRY(take_branch(self, number, &b->open));
        subset before = b->open;
        b->open.count = 0;
        for (size_t i = 0; i < before.count; i++)
            copy_row(&before, i, &b->open, !self->valid_room[before.places[i]]);
    }
    return JB_OK;
}

static jb_status take_only_row(jb_operation *self, jb_picked_rows rows) {
    jb_operation *counts = self->operands[1];
    JB_TRY(jb_compute(counts, rows));
    for (size_t i = 0; i < rows.count; i++)
        if (jb_is_valid(counts, i) && counts->low[i] > 1)
            return jb_fail(JB_FAILED, "a subquery that is used as a value gave more than one row");
    return take_branch(self, 0, &start(self, rows)->open);
}

void jb_prepare_branches(const jb_evaluation *evaluation, jb_operation *self) {
    jb_op op = self->expr->op;
    branching *b = self->state = jb_region_new(evaluation->region, 1, sizeof *b);
    uint32_t **lists[] = {&b->open.rows, &b->open.places, &b->taken.rows, &b->taken.places};
    for (size_t i = 0; i < (op == JB_CASE_OP ? 4U : 2U); i++)
        *lists[i] = jb_take_row_items(evaluation, sizeof(uint32_t));
    jb_prepare_operands(evaluation, NULL, self);
    if (self->type.kind == JB_TEXT_TYPE)
        b->branch_rows = jb_region_new(evaluation->region, self->operand_count, sizeof(void *));
    for (size_t i = 0; b->branch_rows && i < self->operand_count; i++)
        b->branch_rows[i] = jb_take_row_items(evaluation, sizeof(uint32_t));
    self->text_at = branch_text;
    self->compute = op == JB_CASE_OP       ? choose_case
                    : op == JB_COALESCE_OP ? coalesce
                    : op == JB_ONLY_ROW_OP ? take_only_row
                                           : connect;
}
