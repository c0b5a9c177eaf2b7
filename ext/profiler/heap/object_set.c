#include "heap/object_set.h"

void object_set_init(struct object_set *set)
{
    *set = (struct object_set){0};
    table_init(&set->regions, sizeof(uint64_t), sizeof(struct set_region), heap_allocator);
}

void object_set_free(struct object_set *set)
{
    table_free(&set->regions);
}

bool object_set_recall(struct object_set *set, uintptr_t number)
{
    if (set->failed) return false;
    uint32_t id = table_intern(&set->regions, &(uint64_t){number});
    set->failed |= id == 0;
    if (id == 0) return false;
    set->recent[number % SET_RECENT].number = number;
    set->recent[number % SET_RECENT].id = id;
    return true;
}
