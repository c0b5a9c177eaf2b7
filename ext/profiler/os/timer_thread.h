// Ticks from a native thread, on nothing but POSIX threads and signals, for systems that lack
// Linux's timers. Like a monotonic timer, it can interrupt a call that waits with the GVL held.
// Each thread may call these for itself; none is safe in a signal handler unless noted.
#ifndef PROFILER_OS_TIMER_THREAD_H
#define PROFILER_OS_TIMER_THREAD_H

#include <stdbool.h>
#include <stdint.h>

struct timer_slot;

// The calling thread's slot, which stays valid for good. NULL, with errno, on failure.
struct timer_slot *timer_thread_join(void);

// Any thread may set any slot. For 0 it stops, and the timer thread's thread ends with the last
// one.
bool timer_thread_set(struct timer_slot *slot, uint64_t period, uint64_t first);

// A paused slot keeps its place in the period.
void timer_thread_pause(struct timer_slot *slot, bool paused);

// In a signal handler: whether the timer thread has signalled this thread since it last asked.
bool timer_thread_claim_tick(void);

// While glibc signals a thread it holds a lock of that thread's, which the child of a fork would
// inherit. So the timer thread stands still from the first of these until one of the other two.
void timer_thread_before_fork(void);
void timer_thread_in_forking_parent(void);
void timer_thread_after_fork(void);

#endif
