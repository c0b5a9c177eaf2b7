// Reads a thread's stack into the stack table. Only the part that differs from the thread's
// previous stack is looked up. Needs the sampler's lock; safe in a signal handler unless noted.
#ifndef PROFILER_SAMPLES_STACK_WALK_H
#define PROFILER_SAMPLES_STACK_WALK_H

#include "threads/thread_list.h"

struct walk {
    uint32_t stack;
    uint32_t shared;    // the part that it has in common with the previous stack
    int32_t shared_end; // -1, or the index of a frame that only moved to another line
    VALUE previous_scope;
};

enum walk_result { WALKED, WALK_EMPTY, WALK_ABANDONED };

// Makes room to walk this many frames. Uses malloc.
bool stack_walk_reserve(int max_depth);

// Walks the thread's current fiber. `jit` marks the leaf.
enum walk_result stack_walk(struct thread *thread, int max_depth, enum jit jit, bool in_handler,
                            struct walk *walk);

// Whether the calling thread has entered a fiber that we have not heard of yet, so that its stack
// and its scopes do not belong together.
bool stack_walk_is_between_fibers(const struct thread *thread);

// Walks the calling thread at a safe point. False when it has no stack, or is between fibers.
bool stack_walk_own(const struct sample *sample, struct thread *thread, struct walk *walk);

// Makes the calling thread's stack its previous one, and stores nothing.
void stack_walk_remember(struct thread *thread, int max_depth);

// The deepest stack that both the last walk and the one before it were inside.
uint32_t stack_walk_shared(const struct thread *thread, const struct walk *walk);

// That stack, under the scopes that both were inside.
struct site stack_walk_shared_site(const struct sample *sample, const struct thread *thread,
                                   const struct walk *walk);

// The stack of an Array of backtrace locations, leaf first.
uint32_t stack_walk_backtrace(VALUE locations, int max_depth);

#endif
