// Reads a thread's stack into the stack table. Only the part that differs from the thread's
// previous stack is looked up. Needs the sampler's lock; safe in a signal handler unless noted.
#ifndef PROFILER_SAMPLES_STACK_WALK_H
#define PROFILER_SAMPLES_STACK_WALK_H

#include "threads/threads.h"

struct walk {
    uint32_t stack;
    uint32_t shared;    // the part that it has in common with the previous stack
    int32_t shared_end; // -1, or the index of a frame that only moved to another line
    VALUE previous_scope;
};

enum walk_result { WALKED, WALK_EMPTY, WALK_ABANDONED };

// Makes room to walk this many frames. Uses malloc.
bool stacks_reserve(int max_depth);

void trail_init(struct trail *trail);

// Walks the thread's current fiber. `jit` marks the leaf.
enum walk_result stacks_walk(struct thread *thread, int max_depth, enum mark jit, bool in_handler,
                             struct walk *walk);

// Makes the calling thread's stack its previous one, and stores nothing.
void stacks_remember(struct thread *thread, int max_depth);

// The deepest stack that both the last walk and the one before it were inside.
uint32_t stacks_shared(const struct thread *thread, const struct walk *walk);

// The stack of an Array of backtrace locations, leaf first.
uint32_t stacks_from_backtrace(VALUE locations, int max_depth);

#endif
