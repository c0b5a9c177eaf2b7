// The hash table: it gives each distinct key a dense id, from 1 up, in order of arrival. Nothing is
// ever removed. Callable from anywhere that its allocator is.
//
// An item is its key followed by a payload. Keys are compared as bytes, so they have no padding,
// and both sizes are multiples of 8.
#ifndef PROFILER_CORE_TABLE_H
#define PROFILER_CORE_TABLE_H

#include "core/vec.h"

struct table {
    struct vec items;
    uint32_t *slots;
    uint32_t slot_count;
    uint32_t key_size;
    uint32_t hashed; // how many items have a slot
    bool is_trie;
};

void table_init(struct table *table, size_t key_size, size_t item_size, allocator allocate);

// For the nodes of a trie, whose keys begin with the parent's uint32_t id, or 0 at a root. Most
// nodes arrive straight after their parent and are found there. Only the rest are hashed, which
// spares a large trie a slot and a cache miss for each.
void table_init_trie(struct table *table, size_t node_size, allocator allocate);

// Leaves the table empty and usable.
void table_free(struct table *table);

// Saves memory in a table that is only read by id from now on.
void table_drop_index(struct table *table);

// The key's id, or 0 when it is absent.
uint32_t table_find(const struct table *table, const void *key);

// The key's id; a new key gets a zeroed payload. 0 when memory runs out. Growth moves the items.
uint32_t table_intern(struct table *table, const void *key);

static inline uint32_t table_count(const struct table *table)
{
    return table->items.count;
}

static inline void *table_at(const struct table *table, uint32_t id)
{
    return vec_at(&table->items, id - 1);
}

static inline size_t table_bytes(const struct table *table)
{
    return vec_bytes(&table->items) + table->slot_count * sizeof *table->slots;
}

// Folds one word into a running hash.
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length);

#endif
