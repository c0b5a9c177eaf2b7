// Walks the machine stack with libgcc's unwinder, linked statically so that it is a known one. It
// is used only if it finds code through _dl_find_object, since older ones take the loader's lock.
#ifndef PROFILER_NATIVE_UNWIND_H
#define PROFILER_NATIVE_UNWIND_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_NATIVE_FRAMES = 64 };

// Leaf first. Each address is inside the instruction that was running, not after it.
struct native_stack {
    uint32_t count;
    bool truncated;
    uint64_t addresses[MOST_NATIVE_FRAMES];
};

bool unwind_is_available(void);

// Makes a boundary of every function between the caller of this and the one that returns to
// `outer_return`. Not for signal handlers; call it before the first unwind_from.
void unwind_learn_boundaries(const void *inner_return, const void *outer_return);

// From a signal handler that interrupted `pc`, gathers the frames below the nearest boundary or
// code that has no unwind data. May fault, so call it under the guard.
void unwind_from(uintptr_t pc, struct native_stack *stack);

// Where the function around this address begins, going by its unwind data, or else 0.
uintptr_t unwind_function_start(uintptr_t address);

#endif
