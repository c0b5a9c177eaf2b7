// The sample that a thread's pending ticks stand for, taken in the handler or in the job. Needs the
// sampler's lock; safe in a signal handler.
#ifndef PROFILER_SIGNAL_TICK_SAMPLE_H
#define PROFILER_SIGNAL_TICK_SAMPLE_H

#include "threads/thread_list.h"

// A walk that fails leaves the time for the next one. Its cost is counted from `start`.
void tick_sample_take(struct thread *thread, enum jit jit, enum capture capture, uint64_t start);

#endif
