#include "core/vec.h"

#include <stdlib.h>
#include <string.h>

// A first block is big enough that a small profile never has to grow it.
enum { FIRST_CAPACITY = 16, FIRST_BYTES = 512 };

void *heap_allocator(void *block, size_t old_size, size_t new_size)
{
    (void)old_size;
    if (new_size > 0) return realloc(block, new_size);
    free(block);
    return NULL;
}

void vec_init(struct vec *vec, size_t item_size, allocator allocate)
{
    *vec = (struct vec){.item_size = (uint32_t)item_size, .allocate = allocate};
}

void vec_free(struct vec *vec)
{
    if (vec->items) vec->allocate(vec->items, vec_bytes(vec), 0);
    vec_init(vec, vec->item_size, vec->allocate);
}

bool vec_reserve(struct vec *vec, size_t capacity)
{
    if (vec->items && capacity <= vec->capacity) return true;
    if (capacity > INT32_MAX) return false;

    size_t grown = vec->capacity ? vec->capacity : FIRST_CAPACITY;
    while (grown < capacity || grown * vec->item_size < FIRST_BYTES) grown *= 2;
    char *items = vec->allocate(vec->items, vec_bytes(vec), grown * vec->item_size);
    if (!items) return false;
    vec->items = items;
    vec->capacity = (uint32_t)grown;
    return true;
}

void *vec_append(struct vec *vec, const void *items, size_t count)
{
    if (count > INT32_MAX || !vec_reserve(vec, vec->count + count)) return NULL;

    void *first = vec_at(vec, vec->count);
    if (items)
        memcpy(first, items, count * vec->item_size);
    else
        memset(first, 0, count * vec->item_size);
    vec->count += (uint32_t)count;
    return first;
}
