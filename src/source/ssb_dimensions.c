/* Customers, suppliers and parts. Each level of a hierarchy is one draw, which the levels below it
 * repeat: region, nation and city; maker, category and brand. */
#include "source/ssb_columns.h"

#include <inttypes.h>
#include <stdio.h>

enum { NATION, CITY, ADDRESS_LENGTH, ADDRESS, EXCHANGE, AREA, LINE, SEGMENT };
enum { MAKER, CATEGORY, BRAND, COLOR, NAME, SECOND_NAME, GRADE, FINISH, METAL, SIZE, BULK, VESSEL };

enum {
    SHORTEST_ADDRESS = 10,
    LONGEST_ADDRESS = 25,
    FIRST_COUNTRY_CODE = 10,
    MAKERS = 5,
    CATEGORIES = 5, /* of a maker */
    BRANDS = 40,    /* of a category */
    MOST_SIZE = 50,
};

#define SPELL(text, ...) snprintf(text, JB_SSB_TEXT_ROOM, __VA_ARGS__)

static const struct {
    const char *name, *region;
} nations[] = {
    {"ALGERIA", "AFRICA"},
    {"ARGENTINA", "AMERICA"},
    {"BRAZIL", "AMERICA"},
    {"CANADA", "AMERICA"},
    {"EGYPT", "MIDDLE EAST"},
    {"ETHIOPIA", "AFRICA"},
    {"FRANCE", "EUROPE"},
    {"GERMANY", "EUROPE"},
    {"INDIA", "ASIA"},
    {"INDONESIA", "ASIA"},
    {"IRAN", "MIDDLE EAST"},
    {"IRAQ", "MIDDLE EAST"},
    {"JAPAN", "ASIA"},
    {"JORDAN", "MIDDLE EAST"},
    {"KENYA", "AFRICA"},
    {"MOROCCO", "AFRICA"},
    {"MOZAMBIQUE", "AFRICA"},
    {"PERU", "AMERICA"},
    {"CHINA", "ASIA"},
    {"ROMANIA", "EUROPE"},
    {"SAUDI ARABIA", "MIDDLE EAST"},
    {"VIETNAM", "ASIA"},
    {"RUSSIA", "EUROPE"},
    {"UNITED KINGDOM", "EUROPE"},
    {"UNITED STATES", "AMERICA"},
};

/* clang-format off */
static const char *const colors[] = {
    "almond", "antique", "aquamarine", "azure", "beige", "bisque", "black", "blanched", "blue",
    "blush", "brown", "burlywood", "burnished", "chartreuse", "chiffon", "chocolate", "coral",
    "cornflower", "cornsilk", "cream", "cyan", "dark", "deep", "dim", "dodger", "drab", "firebrick",
    "floral", "forest", "frosted", "gainsboro", "ghost", "goldenrod", "green", "grey", "honeydew",
    "hot", "indian", "ivory", "khaki", "lace", "lavender", "lawn", "lemon", "light", "lime",
    "linen", "magenta", "maroon", "medium", "metallic", "midnight", "mint", "misty", "moccasin",
    "navajo", "navy", "olive", "orange", "orchid", "pale", "papaya", "peach", "peru", "pink",
    "plum", "powder", "puff", "purple", "red", "rose", "rosy", "royal", "saddle", "salmon", "sandy",
    "seashell", "sienna", "sky", "slate", "smoke", "snow", "spring", "steel", "tan", "thistle",
    "tomato", "turquoise", "violet", "wheat", "white", "yellow"};
/* clang-format on */

static uint64_t key(const jb_ssb_maker *maker, uint64_t row) {
    (void)maker;
    return row + 1;
}

static unsigned draw(const jb_ssb_maker *maker, unsigned chance, uint64_t row, unsigned least,
                     unsigned most) {
    return (unsigned)jb_ssb_draw(maker, chance, row, least, most);
}

static void customer_name(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "Customer#%09" PRIu64, key(maker, row));
}

static void supplier_name(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "Supplier#%09" PRIu64, key(maker, row));
}

static void address(const jb_ssb_maker *maker, uint64_t row, char *text) {
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789,.";
    unsigned length = draw(maker, ADDRESS_LENGTH, row, SHORTEST_ADDRESS, LONGEST_ADDRESS);
    for (unsigned i = 0; i < length; i++)
        text[i] = letters[draw(maker, ADDRESS, row * LONGEST_ADDRESS + i, 0, sizeof letters - 2)];
}

static void city(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "%-9.9s%u", JB_SSB_PICK(maker, NATION, row, nations).name,
          draw(maker, CITY, row, 0, 9));
}

static void nation(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "%s", JB_SSB_PICK(maker, NATION, row, nations).name);
}

static void region(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "%s", JB_SSB_PICK(maker, NATION, row, nations).region);
}

static void phone(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "%u-%u-%u-%u",
          FIRST_COUNTRY_CODE + draw(maker, NATION, row, 0, JB_COUNT_OF(nations) - 1),
          draw(maker, AREA, row, 100, 999), draw(maker, EXCHANGE, row, 100, 999),
          draw(maker, LINE, row, 1000, 9999));
}

static void segment(const jb_ssb_maker *maker, uint64_t row, char *text) {
    static const char *const names[] = {"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD",
                                        "MACHINERY"};
    SPELL(text, "%s", JB_SSB_PICK(maker, SEGMENT, row, names));
}

static void part_name(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "%s %s", JB_SSB_PICK(maker, NAME, row, colors),
          JB_SSB_PICK(maker, SECOND_NAME, row, colors));
}

static void manufacturer(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "MFGR#%u", draw(maker, MAKER, row, 1, MAKERS));
}

static void category(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "MFGR#%u%u", draw(maker, MAKER, row, 1, MAKERS),
          draw(maker, CATEGORY, row, 1, CATEGORIES));
}

static void brand(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "MFGR#%u%u%u", draw(maker, MAKER, row, 1, MAKERS),
          draw(maker, CATEGORY, row, 1, CATEGORIES), draw(maker, BRAND, row, 1, BRANDS));
}

static void color(const jb_ssb_maker *maker, uint64_t row, char *text) {
    SPELL(text, "%s", JB_SSB_PICK(maker, COLOR, row, colors));
}

static void part_type(const jb_ssb_maker *maker, uint64_t row, char *text) {
    static const char *const grades[] = {"STANDARD", "SMALL",   "MEDIUM",
                                         "LARGE",    "ECONOMY", "PROMO"};
    static const char *const finishes[] = {"ANODIZED", "BURNISHED", "PLATED", "POLISHED",
                                           "BRUSHED"};
    static const char *const metals[] = {"TIN", "NICKEL", "BRASS", "STEEL", "COPPER"};
    SPELL(text, "%s %s %s", JB_SSB_PICK(maker, GRADE, row, grades),
          JB_SSB_PICK(maker, FINISH, row, finishes), JB_SSB_PICK(maker, METAL, row, metals));
}

static uint64_t size(const jb_ssb_maker *maker, uint64_t row) {
    return draw(maker, SIZE, row, 1, MOST_SIZE);
}

static void container(const jb_ssb_maker *maker, uint64_t row, char *text) {
    static const char *const bulks[] = {"SM", "LG", "MED", "JUMBO", "WRAP"};
    static const char *const vessels[] = {"CASE", "BOX",  "BAG", "JAR",
                                          "PKG",  "PACK", "CAN", "DRUM"};
    SPELL(text, "%s %s", JB_SSB_PICK(maker, BULK, row, bulks),
          JB_SSB_PICK(maker, VESSEL, row, vessels));
}

const jb_ssb_column jb_ssb_customer[] = {
    {"c_custkey", .number = key},
    {"c_name", .spell = customer_name, .text_bytes = 25},
    {"c_address", .spell = address, .text_bytes = LONGEST_ADDRESS},
    {"c_city", .spell = city, .text_bytes = 10},
    {"c_nation", .spell = nation, .text_bytes = 15},
    {"c_region", .spell = region, .text_bytes = 12},
    {"c_phone", .spell = phone, .text_bytes = 15},
    {"c_mktsegment", .spell = segment, .text_bytes = 10},
    {0},
};

const jb_ssb_column jb_ssb_supplier[] = {
    {"s_suppkey", .number = key},
    {"s_name", .spell = supplier_name, .text_bytes = 25},
    {"s_address", .spell = address, .text_bytes = LONGEST_ADDRESS},
    {"s_city", .spell = city, .text_bytes = 10},
    {"s_nation", .spell = nation, .text_bytes = 15},
    {"s_region", .spell = region, .text_bytes = 12},
    {"s_phone", .spell = phone, .text_bytes = 15},
    {0},
};

const jb_ssb_column jb_ssb_part[] = {
    {"p_partkey", .number = key},
    {"p_name", .spell = part_name, .text_bytes = 22},
    {"p_mfgr", .spell = manufacturer, .text_bytes = 6},
    {"p_category", .spell = category, .text_bytes = 7},
    {"p_brand1", .spell = brand, .text_bytes = 9},
    {"p_color", .spell = color, .text_bytes = 11},
    {"p_type", .spell = part_type, .text_bytes = 25},
    {"p_size", .number = size},
    {"p_container", .spell = container, .text_bytes = 10},
    {0},
};
