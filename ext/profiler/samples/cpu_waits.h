// Tells how much of a thread's blocked time was a wait for a CPU. Only the thread itself can read
// that, and reading is slow, so it is done only for time that is worth it. Needs the sampler's
// lock; safe in a signal handler.
#ifndef PROFILER_SAMPLES_CPU_WAITS_H
#define PROFILER_SAMPLES_CPU_WAITS_H

#include "threads/thread_list.h"

// Counts from now, unless it has begun since the thread's time was opened.
void cpu_waits_begin(struct thread *thread);

// Likewise for a new thread, which has no past to leave out.
void cpu_waits_begin_new(struct thread *thread);

// See unassigned_take_cpu_wait.
uint64_t cpu_waits_take(struct thread *thread, uint64_t blocked, bool stall);

#endif
