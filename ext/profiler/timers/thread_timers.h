// How often each thread ticks, and from which source, given the recordings that cover it. Needs the
// sampler's lock unless noted.
#ifndef PROFILER_TIMERS_THREAD_TIMERS_H
#define PROFILER_TIMERS_THREAD_TIMERS_H

#include "threads/thread_list.h"

void thread_timers_init(void);

// Opens the calling thread's timer ahead of a recording. The first perf event in a while takes
// milliseconds to open, which are not the program's.
void thread_timers_prepare(struct thread *self, const struct options *options);

// Works out the thread's period, and opens its time if it had none.
void thread_timers_update(struct thread *thread, uint64_t now);

// Likewise, but only ever speeds it up: under a fiber scheduler, following each switch would cost
// system calls.
void thread_timers_follow(struct thread *thread, uint64_t now);

// Updates `everyone`, or else only the followed threads. A recording that follows concerns no
// others, unless it changes the tick source.
void thread_timers_update_all(bool everyone, uint64_t now);

// Takes a recording off the list, and updates the threads that it covered.
void thread_timers_remove_recording(struct recording *recording, uint64_t now);

// Keeps the thread out of every recording.
void thread_timers_ignore(struct thread *thread, uint64_t now);

// The CPU time between the thread's ticks, which is more than its period if its timer is coarse.
uint64_t thread_timers_real_period(const struct thread *thread);

// The calling thread has the GVL again. It sets its timer now, so one that never wakes costs
// nothing. One that has `switched` with another very often gets the CPU timer.
void thread_timers_on_resumed(struct thread *thread, bool switched);

// Keep a timer that counts all time quiet while its thread may be waiting. The first needs no lock.
static inline void thread_timers_pause(struct thread *thread)
{
    ticker_pause(&thread->timer.ticker);
}

static inline void thread_timers_unpause(struct thread *thread)
{
    ticker_resume(&thread->timer.ticker);
}

// For the signal handler, at every tick. Without the lock, which it only tries.
void thread_timers_on_tick(struct thread *thread);

// Gives perf back to a thread that no longer switches often. Safe in a signal handler.
void thread_timers_on_sample(struct thread *thread);

// Replaces a timer whose ticks do not arrive.
void thread_timers_restart(struct thread *thread);

// For a thread that ends, or a VM that does.
void thread_timers_close(struct thread *thread);

// Takes the tick signal back from whoever has taken it, with a warning. With a time, does so only
// now and then.
void thread_timers_reclaim_signal(void);
void thread_timers_check_signal(uint64_t now);

// Between these no timer runs, and the signal has the program's own handler. They nest.
void thread_timers_lend_signal(void);
void thread_timers_take_signal_back(void);

// For the child of a fork: closes the descriptors that watch the parent. Takes no lock.
void thread_timers_after_fork(void);

#endif
