// Samples a thread's waits. A waiting thread is never signalled: its stack is read as it resumes,
// once enough waiting has built up. Needs the sampler's lock.
#ifndef PROFILER_SAMPLES_WAIT_SAMPLES_H
#define PROFILER_SAMPLES_WAIT_SAMPLES_H

#include "threads/thread_list.h"

// The calling thread has got the GVL back.
void wait_samples_end_wait(struct thread *thread, uint64_t now);

// The calling thread is known to hold the GVL, whatever its events have said.
void wait_samples_note_held(struct thread *thread, uint64_t now);

// On Ruby 3.1, assigns the wait that has just ended, which was going on at `seen_at`.
void wait_samples_end_polled_wait(struct thread *thread, uint64_t seen_at, uint64_t now);

// A running thread was sampled, which leaves less room for waits. Safe in a signal handler.
void wait_samples_note_tick(uint64_t period);

// The first recording samples every wait, however busy the process was at the last.
void wait_samples_forget_load(void);

#endif
