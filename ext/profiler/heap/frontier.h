// The state of a walk: the objects that it has reached, and those that it has yet to look into.
#ifndef PROFILER_HEAP_FRONTIER_H
#define PROFILER_HEAP_FRONTIER_H

#include "heap/object_queue.h"
#include "heap/object_set.h"
#include "heap/steps.h"

// The order in which holders get to claim an object.
enum turn {
    TURN_DATA,   // these objects are yet to be counted, and the others only to be looked into
    TURN_CODE,   // methods and their literals, and what they cache
    TURN_STACKS, // where a stale word can point at anything
    TURNS
};

struct frontier {
    struct paths *paths;
    struct steps steps;
    struct object_set reached;
    struct object_queue queues[TURNS];
    struct vec modules;   // the roots among them
    struct vec constants; // scratch
};

// True the first time for each object. The caller then puts it in a queue.
static inline bool frontier_claim(struct frontier *frontier, VALUE object)
{
    return !RB_SPECIAL_CONST_P(object) && object_set_add(&frontier->reached, object);
}

// For an object that was just claimed, and that `step` leads to from the end of `from`.
static inline void frontier_add(struct frontier *frontier, VALUE object, uint32_t from,
                                uint32_t step)
{
    object_queue_push(&frontier->queues[TURN_DATA], object,
                      paths_extend(frontier->paths, from, step));
}

static inline bool frontier_failed(const struct frontier *frontier)
{
    return frontier->paths->names.failed || frontier->reached.failed ||
           frontier->queues[TURN_DATA].failed || frontier->queues[TURN_CODE].failed ||
           frontier->queues[TURN_STACKS].failed;
}

#endif
