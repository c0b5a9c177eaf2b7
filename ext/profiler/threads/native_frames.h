// The C and kernel frames of a thread's ticks. They wait here until the time that they stand for is
// paid, and then share it equally on top of the Ruby stack. Needs the sampler's lock unless noted;
// safe in a signal handler.
#ifndef PROFILER_THREADS_NATIVE_FRAMES_H
#define PROFILER_THREADS_NATIVE_FRAMES_H

#include "os/tick_signal.h"
#include "storage/sample.h"

// Time waits for a tick to give it native frames, for up to this many intervals.
enum { NATIVE_PATIENCE = 16 };

// Teaches the unwinder which functions are the interpreter's. Calls Ruby, so without the lock.
void native_frames_prepare(void);

void native_frames_init(struct native_frames *natives);
void native_frames_free(struct native_frames *natives);

// Keeps the frames that a tick interrupted, if any recording wants them.
void native_frames_capture(struct thread *thread, enum activity activity,
                           const ucontext_t *interrupt);

// Takes in the kernel's samples. Comes before the thread's state changes.
void native_frames_drain_kernel(struct thread *thread);

static inline bool native_frames_wait(const struct native_frames *natives, enum activity activity)
{
    return natives && natives->piles[activity].stacks.count > 0;
}

static inline void native_frames_drop(struct native_frames *natives, enum activity activity)
{
    natives->piles[activity].stacks.count = 0;
}

// Like sample_charge. A kernel sample is not from the instant of any Ruby stack, so it goes on
// `around`, a stack that the thread is known to have been inside.
void native_frames_charge(struct sample *sample, enum activity activity, struct site site,
                          uint32_t around, struct charge charge);

#endif
