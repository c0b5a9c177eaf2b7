#include "heap/object_queue.h"

#include <stddef.h>
#include <sys/mman.h>

bool object_queue_grow(struct object_queue *queue)
{
    if (queue->failed) return false;
    struct queue_block *block =
        mmap(NULL, sizeof *block, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    queue->failed = block == MAP_FAILED;
    if (queue->failed) return false;

    *(queue->last ? &queue->last->next : &queue->first) = block;
    queue->last = block;
    return true;
}

void object_queue_shrink(struct object_queue *queue)
{
    struct queue_block *block = queue->first;
    queue->first = block->next;
    if (!queue->first) queue->last = NULL;
    queue->taken = 0;
    munmap(block, sizeof *block);
}

void object_queue_free(struct object_queue *queue)
{
    while (queue->first) object_queue_shrink(queue);
}
