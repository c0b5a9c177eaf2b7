// Objects that wait their turn, each with the path that led to it: 12 bytes for each. Its blocks
// are mappings, so that a process which is too big already keeps none of it. All zeros is empty.
#ifndef PROFILER_HEAP_OBJECT_QUEUE_H
#define PROFILER_HEAP_OBJECT_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

enum { QUEUE_BLOCK = 16380, QUEUE_LOOKAHEAD = 8 };

struct queue_block {
    struct queue_block *next;
    uint32_t count;
    uint32_t paths[QUEUE_BLOCK];
    uintptr_t objects[QUEUE_BLOCK];
};

struct object_queue {
    struct queue_block *first, *last;
    uint32_t taken; // of the first block
    bool failed;    // memory ran out
};

void object_queue_free(struct object_queue *queue);

// For the two below.
bool object_queue_grow(struct object_queue *queue);
void object_queue_shrink(struct object_queue *queue);

static inline void object_queue_push(struct object_queue *queue, uintptr_t object, uint32_t path)
{
    if ((!queue->last || queue->last->count == QUEUE_BLOCK) && !object_queue_grow(queue)) return;
    queue->last->paths[queue->last->count] = path;
    queue->last->objects[queue->last->count++] = object;
}

// False when it is empty.
static inline bool object_queue_take(struct object_queue *queue, uintptr_t *object, uint32_t *path)
{
    if (queue->taken == QUEUE_BLOCK) object_queue_shrink(queue);
    const struct queue_block *block = queue->first;
    if (!block || queue->taken == block->count) return false;

    if (queue->taken + QUEUE_LOOKAHEAD < block->count)
        __builtin_prefetch((const void *)block->objects[queue->taken + QUEUE_LOOKAHEAD]);
    *path = block->paths[queue->taken];
    *object = block->objects[queue->taken++];
    return true;
}

#endif
