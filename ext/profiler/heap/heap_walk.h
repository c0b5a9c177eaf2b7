// Gives every reachable object one path: the shortest from a lasting root, or failing that from
// code, from the VM, and last from a stack. GVL held.
#ifndef PROFILER_HEAP_HEAP_WALK_H
#define PROFILER_HEAP_HEAP_WALK_H

#include "heap/paths.h"
#include "vm/vm.h"

enum walk_status { WALK_DONE, WALK_NO_MEMORY, WALK_NO_STACK, WALK_RACTORS, WALK_UNSUPPORTED };

// Where an object was found. The path is 0 if nothing holds it.
struct finding {
    uint32_t path;
    uint64_t bytes;
};

// All zeros is one that has not walked.
struct heap_walk {
    struct paths paths;
    struct finding *findings; // one for each of `wanted`
    uint64_t pause;           // nanoseconds
    bool begun;
};

// `wanted` is a hidden Array that begins with `count` objects to look out for, and does not count
// as their holder. This calls Ruby first, and may raise there. Then no other thread runs until it
// returns.
enum walk_status heap_walk_run(struct heap_walk *walk, VALUE wanted, long count);

void heap_walk_free(struct heap_walk *walk);

#endif
