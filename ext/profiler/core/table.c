#include "core/table.h"

#include <string.h>

enum { FIRST_SLOT_COUNT = 64, WORD = sizeof(uint64_t) };

static inline uint64_t word_at(const void *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, (const char *)bytes + offset, WORD);
    return word;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    size_t offset = 0;
    for (; offset + WORD <= length; offset += WORD) hash = hash_mix(hash, word_at(bytes, offset));

    uint64_t tail = length;
    for (; offset < length; offset++) tail = tail << 8 | ((const unsigned char *)bytes)[offset];
    return hash_mix(hash, tail);
}

// Most keys are one word, made of dense ids. Multiples of an irrational number spread those so
// evenly that they hardly collide: the golden ratio for one half, and the root of 2 for the other.
static inline uint64_t hash_word(uint64_t word)
{
    return (word & UINT32_MAX) * UINT64_C(0x9e3779b97f4a7c15) +
           (word >> 32) * UINT64_C(0x6a09e667f3bcc909);
}

// `size` is the table's key_size. It is passed down so that a constant can unroll the loops.
static inline uint32_t first_slot(const struct table *table, const void *key, size_t size)
{
    if (size == WORD)
        return (uint32_t)((hash_word(word_at(key, 0)) >> 32) * table->slot_count >> 32);
    return (uint32_t)hash_bytes(0, key, size) & (table->slot_count - 1);
}

static inline uint32_t parent_of(const void *node)
{
    uint32_t parent;
    memcpy(&parent, node, sizeof parent);
    return parent;
}

static inline bool needs_slot(const struct table *table, uint32_t id, const void *key)
{
    return !table->is_trie || parent_of(key) != id - 1;
}

static inline bool holds(const struct table *table, uint32_t id, const void *key, size_t size)
{
    const void *item = table_at(table, id);
    for (size_t offset = 0; offset < size; offset += WORD)
        if (word_at(item, offset) != word_at(key, offset)) return false;
    return true;
}

// The slot that holds the key, or the empty one where it belongs.
static inline uint32_t *probe(const struct table *table, const void *key, size_t size)
{
    uint32_t index = first_slot(table, key, size);
    while (table->slots[index] && !holds(table, table->slots[index], key, size))
        index = (index + 1) & (table->slot_count - 1);
    return &table->slots[index];
}

static void free_slots(struct table *table)
{
    if (table->slots)
        table->items.allocate(table->slots, table->slot_count * sizeof *table->slots, 0);
}

static bool grow_slots(struct table *table)
{
    if (table->slot_count > INT32_MAX) return false;
    uint32_t count = table->slot_count ? table->slot_count * 2 : FIRST_SLOT_COUNT;
    uint32_t *slots = table->items.allocate(NULL, 0, count * sizeof *slots);
    if (!slots) return false;

    memset(slots, 0, count * sizeof *slots);
    free_slots(table);
    table->slots = slots;
    table->slot_count = count;
    for (uint32_t id = 1; id <= table_count(table); id++) {
        if (!needs_slot(table, id, table_at(table, id))) continue;
        uint32_t index = first_slot(table, table_at(table, id), table->key_size);
        while (slots[index]) index = (index + 1) & (count - 1);
        slots[index] = id;
    }
    return true;
}

void table_init(struct table *table, size_t key_size, size_t item_size, allocator allocate)
{
    *table = (struct table){.key_size = (uint32_t)key_size};
    vec_init(&table->items, item_size, allocate);
}

void table_init_trie(struct table *table, size_t node_size, allocator allocate)
{
    table_init(table, node_size, node_size, allocate);
    table->is_trie = true;
}

void table_drop_index(struct table *table)
{
    free_slots(table);
    table->slots = NULL;
    table->slot_count = table->hashed = 0;
}

void table_free(struct table *table)
{
    table_drop_index(table);
    vec_free(&table->items);
}

static inline uint32_t find(const struct table *table, const void *key, size_t size)
{
    if (table->is_trie) {
        uint32_t parent = parent_of(key);
        if (parent >= table_count(table)) return 0;
        if (holds(table, parent + 1, key, size)) return parent + 1;
    } else if (size == WORD) {
        // Keys that are ids themselves, as a file's locations are, mostly arrive in order from 1.
        // Looking there first spares the cache miss of a slot.
        uint64_t word = word_at(key, 0);
        uint32_t id = (uint32_t)word + (uint32_t)(word >> 32);
        if (id > 0 && id <= table_count(table) && holds(table, id, key, size)) return id;
    }
    return table->slots ? *probe(table, key, size) : 0;
}

// This and insert stay out of line, so that the common cases need no stack frame.
__attribute__((noinline)) static uint32_t find_wide(const struct table *table, const void *key)
{
    return find(table, key, table->key_size);
}

uint32_t table_find(const struct table *table, const void *key)
{
    return table->key_size == WORD ? find(table, key, WORD) : find_wide(table, key);
}

__attribute__((noinline)) static uint32_t insert(struct table *table, const void *key)
{
    // At most half full: a miss then looks at few items, each of which is a cache miss.
    uint32_t id = table_count(table) + 1;
    bool is_hashed = needs_slot(table, id, key);
    if (is_hashed && table->hashed >= table->slot_count / 2 && !grow_slots(table)) return 0;

    void *item = vec_append(&table->items, NULL, 1);
    if (!item) return 0;
    memcpy(item, key, table->key_size);
    if (is_hashed) *probe(table, key, table->key_size) = id;
    table->hashed += is_hashed;
    return id;
}

uint32_t table_intern(struct table *table, const void *key)
{
    // Nearly every new node of a trie: a child of the newest one, which can have no other yet.
    struct vec *items = &table->items;
    if (table->is_trie && table->key_size == WORD && parent_of(key) == items->count &&
        items->count < items->capacity) {
        memcpy(vec_at(items, items->count), key, WORD);
        return ++items->count;
    }
    uint32_t id = table->key_size == WORD ? find(table, key, WORD) : find_wide(table, key);
    return id ? id : insert(table, key);
}
