#include "files/text_store.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_SLOTS = 64,
    SMALLEST_BLOCK = 16 * 1024,
    LARGEST_BLOCK = 8 * 1024 * 1024,
    /* A block is at most this part of what is stored, and a value that shares it, of the block. */
    BLOCK_PART = 8,
};

/* A slot of the table, which probes linearly and is at most three quarters full. */
typedef struct jb_text_entry {
    jb_text_id id;  /* all zeros in a free slot */
    uint64_t place; /* an address, or with `in_file` an offset */
    uint32_t length, filled;
} entry;

static const uint64_t in_file = (uint64_t)1 << 63;

static bool same_id(jb_text_id a, jb_text_id b) {
    return a.last == b.last && a.before == b.before;
}

static void note(jb_text_store *store, jb_status status) {
    if (store->texts.status == JB_OK)
        store->texts.status = status;
}

static void read_file(jb_text_store *store, uint64_t offset, size_t bytes, void *data) {
    jb_phase resumed = store->meter ? jb_meter_enter(store->meter, JB_PHASE_SPILL) : JB_PHASE_SPILL;
    if (store->texts.status == JB_OK)
        note(store, jb_spill_read(&store->file, offset, bytes, data));
    if (store->texts.status != JB_OK)
        memset(data, 0, bytes);
    if (store->meter)
        jb_meter_enter(store->meter, resumed);
}

static void write_file(jb_text_store *store, uint64_t offset, size_t bytes, const void *data) {
    jb_phase resumed = store->meter ? jb_meter_enter(store->meter, JB_PHASE_SPILL) : JB_PHASE_SPILL;
    if (store->texts.status == JB_OK)
        note(store, jb_spill_write(&store->file, offset, bytes, data));
    if (store->meter) {
        store->meter->spilled += bytes;
        jb_meter_enter(store->meter, resumed);
    }
}

static void reserve(jb_text_store *store, uint64_t bytes) {
    jb_budget *budget = store->value_arena.budget;
    budget->reserved -= store->reserved;
    store->reserved = jb_min(bytes, jb_budget_free(budget));
    budget->reserved += store->reserved;
}

/* NULL where the allowance has no room for it. */
static void *take(jb_text_store *store, jb_arena *arena, uint64_t bytes) {
    bytes = jb_round_up(bytes, bytes < JB_PAGE ? 64 : JB_PAGE);
    if (bytes > store->reserved)
        return NULL;
    reserve(store, store->reserved - bytes);
    void *memory = jb_take(arena, bytes, 1);
    note(store, arena->status);
    return memory;
}

static entry entry_at(jb_text_store *store, uint64_t slot) {
    entry found;
    if (store->entries)
        return store->entries[slot];
    read_file(store, store->table_offset + slot * sizeof found, sizeof found, &found);
    return found;
}

static void set_entry(jb_text_store *store, uint64_t slot, entry value) {
    if (store->entries)
        store->entries[slot] = value;
    else
        write_file(store, store->table_offset + slot * sizeof value, sizeof value, &value);
}

/* The slot that has the id, or the free one where it would go. */
static uint64_t look_up(jb_text_store *store, jb_text_id id, entry *found) {
    for (uint64_t slot = id.last;; slot++) {
        *found = entry_at(store, slot & (store->slots - 1));
        if (found->id.last == 0 || same_id(found->id, id))
            return slot & (store->slots - 1);
    }
}

static void grow_table(jb_text_store *store) {
    jb_arena old_arena = store->table_arena;
    const entry *old = store->entries;
    uint64_t old_slots = store->slots, old_offset = store->table_offset;
    store->slots = jb_max(2 * old_slots, FEWEST_SLOTS);
    store->table_arena.blocks = NULL;
    store->entries = take(store, &store->table_arena, store->slots * sizeof(entry));
    if (store->entries)
        memset(store->entries, 0, store->slots * sizeof(entry));
    else
        note(store,
             jb_spill_extend(&store->file, store->slots * sizeof(entry), &store->table_offset));
    entry filed[FEWEST_SLOTS], unused;
    for (uint64_t slot = 0; slot < old_slots; slot++) {
        if (!old && slot % FEWEST_SLOTS == 0)
            read_file(store, old_offset + slot * sizeof(entry), sizeof filed, filed);
        entry moved = old ? old[slot] : filed[slot % FEWEST_SLOTS];
        if (moved.id.last)
            set_entry(store, look_up(store, moved.id, &unused), moved);
    }
    jb_arena_release(&old_arena);
    reserve(store, store->reserved + (old ? old_slots * sizeof(entry) : 0));
}

static uint64_t find_room(jb_text_store *store, size_t length) {
    size_t block = jb_clamp(store->bytes / BLOCK_PART, SMALLEST_BLOCK, LARGEST_BLOCK);
    /* The table is needed for every value, so it has the first claim on memory. */
    bool leaves_enough =
        store->reserved >= jb_max(block, length) + store->allowance / 4 ||
        store->allowance >=
            jb_text_store_bytes((jb_long_values){store->count + 1, store->bytes + length});
    char *place = NULL;
    if (length <= (size_t)(store->room_end - store->room)) {
        place = store->room;
        store->room += length;
    } else if (leaves_enough && length > block / BLOCK_PART) {
        place = take(store, &store->value_arena, length);
    } else if (leaves_enough && (place = take(store, &store->value_arena, block))) {
        store->room = place + length;
        store->room_end = place + block;
    }
    uint64_t offset = 0;
    if (!place)
        note(store, jb_spill_extend(&store->file, length, &offset));
    return place ? (uintptr_t)place : offset | in_file;
}

static jb_text bytes_of(jb_text_store *store, const entry *value, size_t offset, size_t length) {
    if (!(value->place & in_file))
        return (jb_text){(const char *)(uintptr_t)value->place + offset, length};
    unsigned turn = store->turn ^= 1;
    if (store->read_back[turn].size <= length) {
        store->read_back[turn].size = length + 1;
        store->read_back[turn].bytes = jb_resize(store->read_back[turn].bytes, length + 1, 1);
    }
    read_file(store, (value->place ^ in_file) + offset, length, store->read_back[turn].bytes);
    return (jb_text){store->read_back[turn].bytes, length};
}

/* Compares as much of the part as the entry has. */
static void check_part(jb_text_store *store, const entry *value, size_t length, size_t offset,
                       jb_text part) {
    part.length = jb_min(part.length, value->filled - jb_min(value->filled, offset));
    bool agrees = value->length == length &&
                  (part.length == 0 ||
                   jb_compare_texts(bytes_of(store, value, offset, part.length), part) == 0);
    if (!agrees && store->texts.status == JB_OK)
        note(store, jb_fail(JB_FAILED, "two different long strings have the same hash, so they "
                                       "cannot be told apart; leave their column out"));
}

jb_status jb_text_store_add_part(jb_text_store *store, jb_text_id id, size_t length, size_t offset,
                                 jb_text part) {
    entry value = {0};
    uint64_t slot = store->slots ? look_up(store, id, &value) : 0;
    if (value.id.last == 0 && 4 * (store->count + 1) > 3 * store->slots) {
        grow_table(store);
        slot = look_up(store, id, &value);
    }
    if (value.id.last == 0) {
        value = (entry){id, find_room(store, length), (uint32_t)length, 0};
        store->count++;
        store->bytes += length;
    }
    check_part(store, &value, length, offset, part);
    if (store->texts.status != JB_OK || offset + part.length <= value.filled)
        return store->texts.status;
    if (value.place & in_file)
        write_file(store, (value.place ^ in_file) + offset, part.length, part.bytes);
    else
        memcpy((char *)(uintptr_t)value.place + offset, part.bytes, part.length);
    value.filled = (uint32_t)(offset + part.length);
    set_entry(store, slot, value);
    return store->texts.status;
}

static bool find_entry(jb_text_store *store, jb_text_id id, entry *value) {
    if (store->count == 0)
        return false;
    look_up(store, id, value);
    return value->id.last != 0;
}

jb_status jb_text_store_check(jb_text_store *store, jb_text_id id, jb_text text) {
    entry value;
    if (find_entry(store, id, &value))
        check_part(store, &value, text.length, 0, text);
    return store->texts.status;
}

bool jb_text_store_next(jb_text_store *store, uint64_t *cursor, jb_text_id *id) {
    while (*cursor < store->slots) {
        *id = entry_at(store, (*cursor)++).id;
        if (id->last)
            return true;
    }
    return false;
}

static bool find(jb_texts *self, jb_text_id id, jb_text *text) {
    jb_text_store *store = (jb_text_store *)self;
    entry value;
    if (!find_entry(store, id, &value))
        return false;
    *text = bytes_of(store, &value, 0, value.length);
    return true;
}

static jb_status add(jb_texts *self, jb_text_id id, jb_text text) {
    return jb_text_store_add_part((jb_text_store *)self, id, text.length, 0, text);
}

void jb_text_store_open(jb_budget *budget, uint64_t allowance, const char *spill_folder,
                        jb_meter *meter, jb_text_store *store) {
    *store = (jb_text_store){.texts = {find, add, JB_OK},
                             .meter = meter,
                             .value_arena = {.budget = budget},
                             .table_arena = {.budget = budget},
                             .file = {.folder = spill_folder}};
    reserve(store, allowance);
    store->allowance = store->reserved;
}

void jb_text_store_seal(jb_text_store *store) {
    if (store->value_arena.budget)
        reserve(store, 0);
}

void jb_text_store_clear(jb_text_store *store) {
    jb_text_store old = *store;
    if (store->count == 0)
        return;
    jb_text_store_close(store);
    jb_text_store_open(old.value_arena.budget, old.allowance, old.file.folder, old.meter, store);
    store->texts.status = old.texts.status;
}

void jb_text_store_close(jb_text_store *store) {
    jb_text_store_seal(store);
    jb_arena_release(&store->value_arena);
    jb_arena_release(&store->table_arena);
    jb_spill_close(&store->file);
    free(store->read_back[0].bytes);
    free(store->read_back[1].bytes);
    *store = (jb_text_store){0};
}
