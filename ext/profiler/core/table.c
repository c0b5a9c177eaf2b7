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

static inline uint32_t first_slot(const struct table *table, const void *key)
{
    return (uint32_t)hash_bytes(0, key, table->key_size) & (table->slot_count - 1);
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

static inline bool holds(const struct table *table, uint32_t id, const void *key)
{
    const void *item = table_at(table, id);
    for (size_t offset = 0; offset < table->key_size; offset += WORD)
        if (word_at(item, offset) != word_at(key, offset)) return false;
    return true;
}

// The slot that holds the key, or the empty one where it belongs.
static inline uint32_t *probe(const struct table *table, const void *key)
{
    uint32_t index = first_slot(table, key);
    while (table->slots[index] && !holds(table, table->slots[index], key))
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
        uint32_t index = first_slot(table, table_at(table, id));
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

void table_free(struct table *table)
{
    free_slots(table);
    table->slots = NULL;
    table->slot_count = table->hashed = 0;
    vec_free(&table->items);
}

uint32_t table_find(const struct table *table, const void *key)
{
    if (table->is_trie) {
        uint32_t parent = parent_of(key);
        if (parent >= table_count(table)) return 0;
        if (holds(table, parent + 1, key)) return parent + 1;
    }
    return table->slots ? *probe(table, key) : 0;
}

uint32_t table_intern(struct table *table, const void *key)
{
    uint32_t id = table_find(table, key);
    if (id) return id;

    // At most half full: a miss then looks at few items, each of which is a cache miss.
    id = table_count(table) + 1;
    bool is_hashed = needs_slot(table, id, key);
    if (is_hashed && table->hashed >= table->slot_count / 2 && !grow_slots(table)) return 0;

    void *item = vec_append(&table->items, NULL, 1);
    if (!item) return 0;
    memcpy(item, key, table->key_size);
    if (is_hashed) *probe(table, key) = id;
    table->hashed += is_hashed;
    return id;
}
