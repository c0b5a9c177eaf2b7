// The growable array. Callable from anywhere that its allocator is.
#ifndef PROFILER_CORE_VEC_H
#define PROFILER_CORE_VEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Grows, makes (block == NULL) or frees (new_size == 0) a block, keeping its contents.
// On failure it returns NULL and leaves the block as it was.
typedef void *(*allocator)(void *block, size_t old_size, size_t new_size);

// The allocator on malloc. Not for signal handlers.
void *heap_allocator(void *block, size_t old_size, size_t new_size);

struct vec {
    char *items;
    uint32_t count;
    uint32_t capacity;
    uint32_t item_size;
    allocator allocate;
};

void vec_init(struct vec *vec, size_t item_size, allocator allocate);

// Leaves the array empty and usable.
void vec_free(struct vec *vec);

// Makes room for `capacity` items in all. Growth moves the items.
bool vec_reserve(struct vec *vec, size_t capacity);

// Appends `count` items, copied from `items` or else zeroed, and returns the first.
// NULL when memory runs out.
void *vec_append(struct vec *vec, const void *items, size_t count);

static inline void *vec_at(const struct vec *vec, size_t index)
{
    return vec->items + index * vec->item_size;
}

static inline size_t vec_bytes(const struct vec *vec)
{
    return (size_t)vec->capacity * vec->item_size;
}

#endif
