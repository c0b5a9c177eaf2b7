// A set of objects, as a bitmap over their addresses: under a byte for each. Uses malloc.
#ifndef PROFILER_HEAP_OBJECT_SET_H
#define PROFILER_HEAP_OBJECT_SET_H

#include "core/table.h"

enum {
    SET_GRANULE = 4 * sizeof(uintptr_t), // no object's slot is smaller
    SET_REGION_BITS = 8192,
    SET_RECENT = 1024,
};

struct set_region {
    uint64_t number;
    uint64_t bits[SET_REGION_BITS / 64];
};

struct object_set {
    struct table regions;
    struct {
        uintptr_t number;
        uint32_t id;
    } recent[SET_RECENT];
    bool failed; // memory ran out, and every object that it lacks room for counts as a member
};

void object_set_init(struct object_set *set);
void object_set_free(struct object_set *set);

// For object_set_add.
bool object_set_recall(struct object_set *set, uintptr_t number);

// True if the object is new to the set.
static inline bool object_set_add(struct object_set *set, uintptr_t object)
{
    uintptr_t number = object / SET_GRANULE / SET_REGION_BITS + 1;
    if (set->recent[number % SET_RECENT].number != number && !object_set_recall(set, number))
        return false;

    struct set_region *region = table_at(&set->regions, set->recent[number % SET_RECENT].id);
    uint64_t *word = &region->bits[object / SET_GRANULE % SET_REGION_BITS / 64];
    uint64_t bit = UINT64_C(1) << (object / SET_GRANULE % 64);
    if (*word & bit) return false;
    *word |= bit;
    return true;
}

#endif
