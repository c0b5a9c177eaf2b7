// How often each thread ticks, given the recordings that cover it. Needs the sampler's lock.
#ifndef PROFILER_TIMERS_THREAD_TIMERS_H
#define PROFILER_TIMERS_THREAD_TIMERS_H

#include "threads/threads.h"

void thread_timers_init(void);

// Works out the thread's period, and opens its account if it had none.
void thread_timers_update(struct thread *thread, uint64_t now);

// Likewise, but only ever speeds it up: under a fiber scheduler, following each switch would cost
// system calls.
void thread_timers_follow(struct thread *thread, uint64_t now);

enum tick_source thread_timers_source(const struct thread *thread, enum tick_source asked);

// The CPU time between the thread's ticks, which is more than its period if its timer is coarse.
uint64_t thread_timers_real_period(const struct thread *thread);

// The thread has taken the GVL from another. One whose runs are very brief is restless, and gets
// the CPU timer.
void thread_timers_note_run(struct thread *thread);

// Gives perf back to a restless thread that has settled down. Safe in a signal handler.
void thread_timers_note_sample(struct thread *thread);

// Sets the thread's timer to its period. A thread that waits does this for itself when it resumes,
// so one that never wakes costs nothing.
void thread_timers_apply(struct thread *thread);

// Updates `everyone`, or else only the followed threads. A recording that follows concerns no
// others, unless it changes the tick source.
void thread_timers_update_all(bool everyone, uint64_t now);

// Takes a recording off the list, and updates the threads that it covered.
void thread_timers_remove_recording(struct recording *recording, uint64_t now);

// Now and then, makes sure that ticks still reach us, and stops them if they reach someone else.
void thread_timers_check_signal(uint64_t now);

// The signal is ours again.
void thread_timers_signal_regained(void);

#endif
