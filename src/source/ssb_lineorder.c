/* The fact table. Orders come in pairs of k and 8 - k lines, so that each has 1 to 7 with equal
 * chances, and yet a row's order follows from its index. What belongs to an order is drawn at the
 * order's number, and the rest at the row's. Money is in cents, by TPC-H's formulas. */
#include "source/ssb_columns.h"

#include <string.h>

enum { LINES, CUSTOMER, PART, SUPPLIER, DAY, PRIORITY, QUANTITY, DISCOUNT, TAX, COMMIT, SHIP_MODE };

enum {
    USED_KEYS = 8, /* at the start of every KEY_STRIDE */
    KEY_STRIDE = 32,
    ORDER_DAYS = JB_SSB_DAYS - 151, /* the last order is of 2 August 1998 */
    LEAST_COMMIT_DAYS = 30,
    MOST_COMMIT_DAYS = 90,
    MOST_QUANTITY = 50,
    MOST_DISCOUNT = 10,
    MOST_TAX = 8,
    COST_PERCENT = 60,
};

typedef struct {
    uint64_t number, first_row, lines;
} order;

static inline order order_of(const jb_ssb_maker *maker, uint64_t row) {
    uint64_t pair = row / JB_SSB_PAIR_ROWS, start = pair * JB_SSB_PAIR_ROWS;
    uint64_t lines = jb_ssb_draw(maker, LINES, pair, 1, JB_SSB_PAIR_ROWS - 1);
    uint64_t is_second = row - start >= lines;
    return (order){2 * pair + is_second, start + is_second * lines,
                   is_second ? JB_SSB_PAIR_ROWS - lines : lines};
}

static uint64_t order_key(const jb_ssb_maker *maker, uint64_t row) {
    uint64_t number = order_of(maker, row).number;
    return number / USED_KEYS * KEY_STRIDE + number % USED_KEYS + 1;
}

static uint64_t line_number(const jb_ssb_maker *maker, uint64_t row) {
    return row - order_of(maker, row).first_row + 1;
}

/* Every third customer orders nothing. */
static uint64_t customer_key(const jb_ssb_maker *maker, uint64_t row) {
    uint64_t all = maker->rows[JB_SSB_CUSTOMER];
    uint64_t buyer =
        jb_ssb_draw(maker, CUSTOMER, order_of(maker, row).number, 0, all - all / 3 - 1);
    return buyer + buyer / 2 + 1;
}

static uint64_t part_key(const jb_ssb_maker *maker, uint64_t row) {
    return jb_ssb_draw(maker, PART, row, 1, maker->rows[JB_SSB_PART]);
}

static uint64_t supplier_key(const jb_ssb_maker *maker, uint64_t row) {
    return jb_ssb_draw(maker, SUPPLIER, row, 1, maker->rows[JB_SSB_SUPPLIER]);
}

static uint64_t order_day(const jb_ssb_maker *maker, uint64_t row) {
    return jb_ssb_draw(maker, DAY, order_of(maker, row).number, 0, ORDER_DAYS - 1);
}

static uint64_t order_date(const jb_ssb_maker *maker, uint64_t row) {
    return (uint64_t)maker->date_keys[order_day(maker, row)];
}

static uint64_t commit_date(const jb_ssb_maker *maker, uint64_t row) {
    uint64_t wait = jb_ssb_draw(maker, COMMIT, row, LEAST_COMMIT_DAYS, MOST_COMMIT_DAYS);
    return (uint64_t)maker->date_keys[order_day(maker, row) + wait];
}

static uint64_t quantity(const jb_ssb_maker *maker, uint64_t row) {
    return jb_ssb_draw(maker, QUANTITY, row, 1, MOST_QUANTITY);
}

static uint64_t discount(const jb_ssb_maker *maker, uint64_t row) {
    return jb_ssb_draw(maker, DISCOUNT, row, 0, MOST_DISCOUNT);
}

static uint64_t tax(const jb_ssb_maker *maker, uint64_t row) {
    return jb_ssb_draw(maker, TAX, row, 0, MOST_TAX);
}

static uint64_t retail_price(uint64_t part) {
    return 90000 + part / 10 % 20001 + 100 * (part % 1000);
}

static uint64_t extended_price(const jb_ssb_maker *maker, uint64_t row) {
    return quantity(maker, row) * retail_price(part_key(maker, row));
}

static uint64_t revenue(const jb_ssb_maker *maker, uint64_t row) {
    return extended_price(maker, row) * (100 - discount(maker, row)) / 100;
}

static uint64_t supply_cost(const jb_ssb_maker *maker, uint64_t row) {
    return retail_price(part_key(maker, row)) * COST_PERCENT / 100;
}

static uint64_t total_price(const jb_ssb_maker *maker, uint64_t row) {
    order whole = order_of(maker, row);
    uint64_t total = 0;
    for (uint64_t line = whole.first_row; line < whole.first_row + whole.lines; line++)
        total += revenue(maker, line) * (100 + tax(maker, line)) / 100;
    return total;
}

static void order_priority(const jb_ssb_maker *maker, uint64_t row, char *text) {
    static const char names[][16] = {"1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"};
    memcpy(text, JB_SSB_PICK(maker, PRIORITY, order_of(maker, row).number, names), sizeof *names);
}

static void ship_priority(const jb_ssb_maker *maker, uint64_t row, char *text) {
    (void)maker, (void)row;
    *text = '0';
}

static void ship_mode(const jb_ssb_maker *maker, uint64_t row, char *text) {
    static const char names[][8] = {"REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"};
    memcpy(text, JB_SSB_PICK(maker, SHIP_MODE, row, names), sizeof *names);
}

const jb_ssb_column jb_ssb_lineorder[] = {
    {"lo_orderkey", .number = order_key, .may_pass_32_bits = true},
    {"lo_linenumber", .number = line_number},
    {"lo_custkey", .number = customer_key},
    {"lo_partkey", .number = part_key},
    {"lo_suppkey", .number = supplier_key},
    {"lo_orderdate", .number = order_date},
    {"lo_orderpriority", .spell = order_priority, .text_bytes = 15},
    {"lo_shippriority", .spell = ship_priority, .text_bytes = 1},
    {"lo_quantity", .number = quantity},
    {"lo_extendedprice", .number = extended_price},
    {"lo_ordtotalprice", .number = total_price},
    {"lo_discount", .number = discount},
    {"lo_revenue", .number = revenue},
    {"lo_supplycost", .number = supply_cost},
    {"lo_tax", .number = tax},
    {"lo_commitdate", .number = commit_date},
    {"lo_shipmode", .spell = ship_mode, .text_bytes = 10},
    {0},
};
