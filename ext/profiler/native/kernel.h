// Samples of a thread's time in the kernel. They go to a ring buffer and raise no signal, which
// would interrupt the call that they found. One caller at a time for each kernel sampler; only the
// functions that say so use malloc.
#ifndef PROFILER_NATIVE_KERNEL_H
#define PROFILER_NATIVE_KERNEL_H

#include "native/symbol_index.h"
#include "native/unwind.h"
#include "os/thread.h"
#include "os/ticks.h"

// All zeros is a closed kernel sampler.
struct kernel_sampler {
    struct counter perf;
    void *ring;
    size_t page_size;
    uint64_t period;
};

// Opens, retimes or (for a period of 0) closes the kernel sampler. Sets errno on failure.
bool kernel_sampler_set(struct kernel_sampler *kernel, os_tid tid, uint64_t period);

// For the child of a fork, which has the descriptor but not the ring.
void kernel_sampler_forget(struct kernel_sampler *kernel);

// The oldest sample that is left: its kernel frames, then the instruction that entered the kernel,
// and its time on the monotonic clock. False when there is none. Safe in a signal handler.
bool kernel_sampler_read(struct kernel_sampler *kernel, struct native_stack *stack, uint64_t *time);

// False when the kernel hides its addresses from this process. These use malloc.
bool kernel_shows_symbols(void);
void kernel_read_symbols(struct symbol_index *index);

#endif
