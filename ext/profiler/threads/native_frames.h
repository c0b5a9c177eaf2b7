// The C and kernel frames of one thread's ticks. They wait here until the time that they stand for
// is assigned, and then share it equally on top of the Ruby stack. Needs the sampler's lock unless
// noted; safe in a signal handler.
#ifndef PROFILER_THREADS_NATIVE_FRAMES_H
#define PROFILER_THREADS_NATIVE_FRAMES_H

#include "accounting/thread_time.h"
#include "native/kernel.h"
#include "os/tick_signal.h"
#include "storage/sample.h"

// Time waits for a tick to give it native frames, for up to this many intervals.
enum { NATIVE_PATIENCE = 16 };

struct native_frames {
    struct kernel_sampler kernel;
    bool kernel_failed;
    uint64_t skip_until;
    uint64_t last_cost;
    struct native_stacks {
        struct vec stacks;
        uint64_t ticks; // that they stand for
        unsigned halvings;
    } pending[ACTIVITIES];
};

// Teaches the unwinder which functions are the interpreter's. Calls Ruby, so without the lock.
void native_frames_prepare(void);

void native_frames_init(struct native_frames *natives);

// Leaves it empty and usable.
void native_frames_free(struct native_frames *natives);

// Samples the thread in the kernel at this period, or not at all for 0.
void native_frames_sample_kernel(struct native_frames *natives, os_tid tid, uint64_t period);

// For the child of a fork.
void native_frames_forget_kernel(struct native_frames *natives);

// Takes in the kernel's samples. Comes before the thread's time advances.
void native_frames_drain_kernel(struct native_frames *natives, const struct thread_time *time);

// Keeps the frames that a tick interrupted. False when only the innermost could be read.
bool native_frames_capture(struct native_frames *natives, enum activity activity,
                           const ucontext_t *interrupt);

// How many ticks have frames waiting. `natives` may be NULL.
static inline uint64_t native_frames_pending(const struct native_frames *natives,
                                             enum activity activity)
{
    bool any = natives && natives->pending[activity].stacks.count > 0;
    return any ? natives->pending[activity].ticks : 0;
}

static inline void native_frames_drop(struct native_frames *natives, enum activity activity)
{
    if (natives->pending[activity].stacks.count) natives->pending[activity].stacks.count = 0;
}

// Like sample_charge. A kernel sample is not from the instant of any Ruby stack, so it goes on
// `around`, a stack that the thread is known to have been inside.
void native_frames_charge(struct sample *sample, enum activity activity, struct site site,
                          uint32_t around, struct charge charge);

#endif
