/* A hash table that numbers byte strings in order of arrival: words, and phrases as runs of ids. */
#ifndef SUMPARTS_TABLE_H
#define SUMPARTS_TABLE_H

#include "common.h"

typedef struct {
    uint64_t tag; /* 0 in an empty slot */
    int64_t id;
} Slot;

typedef struct {
    Slot *slots;
    int shift;
    int64_t size, capacity; /* strings held, and room for them; there are twice as many slots */
    uint8_t *bytes;
    int64_t byte_capacity;
    int64_t *offsets, *counts;
} Table;

#define NO_MEMORY (-3)
#define LONG_TAG (0xFFull << 56)

/* Up to seven bytes and their length are their own tag, so most words need no comparison. */
INLINE uint64_t short_tag(uint64_t first_bytes, int64_t length) {
    return (first_bytes & ((1ull << (8 * length)) - 1)) | (uint64_t)(length + 1) << 56;
}

INLINE uint64_t tag_of(const uint8_t *string, int64_t length) {
    uint64_t hash = 0;
    if (length < 8) {
        for (int64_t i = 0; i < length; i++) hash |= (uint64_t)string[i] << (8 * i);
        return short_tag(hash, length);
    }
    hash = (uint64_t)length;
    for (int64_t i = 0; i + 8 < length; i += 8) hash = scramble(hash ^ load64(string + i));
    return scramble(scramble(hash) ^ load64(string + length - 8)) | LONG_TAG;
}

INLINE Slot *home_slot(const Table *table, uint64_t tag) {
    return table->slots + (((tag ^ (tag >> 31)) * 0x9E3779B97F4A7C15ull) >> table->shift);
}

INLINE Slot *next_slot(const Table *table, Slot *slot) {
    return slot + 1 == table->slots + 2 * table->capacity ? table->slots : slot + 1;
}

/* For a `length` of eight or more. A call of memcmp would cost more than the comparison. */
INLINE int are_same(const uint8_t *a, const uint8_t *b, int64_t length) {
    uint64_t differences = load64(a + length - 8) ^ load64(b + length - 8);
    for (int64_t i = 0; i + 8 < length; i += 8) differences |= load64(a + i) ^ load64(b + i);
    return !differences;
}

/* The slot that holds the string, or the empty one where it belongs. */
INLINE Slot *find_slot(const Table *table, const uint8_t *string, int64_t length, uint64_t tag) {
    for (Slot *slot = home_slot(table, tag);; slot = next_slot(table, slot)) {
        if (slot->tag == tag) {
            if (length < 8) return slot;
            const int64_t *offset = table->offsets + slot->id;
            if (offset[1] - offset[0] == length && are_same(table->bytes + *offset, string, length))
                return slot;
        } else if (!slot->tag) {
            return slot;
        }
    }
}

static int grow_table(Table *table) {
    Table old = *table;
    int64_t capacity = old.capacity ? 2 * old.capacity : 256;
    int64_t *offsets = realloc(table->offsets, (capacity + 1) * sizeof(int64_t));
    if (offsets) table->offsets = offsets;
    int64_t *counts = realloc(table->counts, capacity * sizeof(int64_t));
    if (counts) table->counts = counts;
    Slot *slots = offsets && counts && capacity <= INT32_MAX ? malloc(2 * capacity * sizeof(Slot)) : 0;
    if (!slots) return NO_MEMORY;
    memset(slots, 0, 2 * capacity * sizeof(Slot));
    offsets[0] = 0;
    table->slots = slots;
    table->capacity = capacity;
    table->shift = 63 - lowest_bit((uint64_t)capacity);
    for (int64_t i = 0; i < 2 * old.capacity; i++) {
        if (!old.slots[i].tag) continue;
        Slot *slot = home_slot(table, old.slots[i].tag);
        while (slot->tag) slot = next_slot(table, slot);
        *slot = old.slots[i];
    }
    free(old.slots);
    return 0;
}

static int64_t append_string(Table *table, const uint8_t *string, int64_t length, uint64_t tag) {
    if (table->size == table->capacity && grow_table(table)) return NO_MEMORY;
    int64_t start = table->offsets[table->size];
    if (start + length >= table->byte_capacity) {
        uint8_t *bytes = realloc(table->bytes, 2 * (start + length) + 4096);
        if (!bytes) return NO_MEMORY;
        table->bytes = bytes;
        table->byte_capacity = 2 * (start + length) + 4096;
    }
    Slot *slot = find_slot(table, string, length, tag);
    memcpy(table->bytes + start, string, length);
    table->offsets[table->size + 1] = start + length;
    table->counts[table->size] = 0;
    slot->tag = tag;
    return slot->id = table->size++;
}

/* Adds `count` sightings of the string and returns its id, or NO_MEMORY. */
INLINE int64_t add_tagged(Table *table, const uint8_t *string, int64_t length, uint64_t tag,
                          int64_t count) {
    Slot *slot = find_slot(table, string, length, tag);
    int64_t id = slot->tag ? slot->id : append_string(table, string, length, tag);
    if (id >= 0) table->counts[id] += count;
    return id;
}

#define LOOKAHEAD 16

/* The ids of the strings bytes[starts[i]:stops[i]]. With `counts` they are added, and without it
   the absent ones are UNKNOWN. Slots are fetched ahead, since a large table is out of cache. */
static int look_up(Table *table, const uint8_t *bytes, const int64_t *starts, const int64_t *stops,
                   int64_t n, const int64_t *counts, int32_t *ids) {
    uint64_t tags[LOOKAHEAD];
    for (int64_t ahead = 0; ahead < n + LOOKAHEAD; ahead++) {
        int64_t i = ahead - LOOKAHEAD;
        uint64_t *tag = tags + ahead % LOOKAHEAD;
        if (i >= 0 && counts) {
            ids[i] = (int32_t)add_tagged(table, bytes + starts[i], stops[i] - starts[i], *tag, counts[i]);
            if (ids[i] < 0) return NO_MEMORY;
        } else if (i >= 0) {
            Slot *slot = find_slot(table, bytes + starts[i], stops[i] - starts[i], *tag);
            ids[i] = slot->tag ? (int32_t)slot->id : UNKNOWN;
        }
        if (ahead < n) {
            *tag = tag_of(bytes + starts[ahead], stops[ahead] - starts[ahead]);
            PREFETCH(home_slot(table, *tag));
        }
    }
    return 0;
}

static void free_table(Table *table) {
    free(table->slots);
    free(table->bytes);
    free(table->offsets);
    free(table->counts);
}

#endif
