// Ticks from a native thread, on nothing but POSIX threads and signals. It signals only a thread
// that has been computing and is not asleep, so a call that waits gets EINTR only if it began
// within microseconds of that look. While no thread computes, the timer thread mostly sleeps too.
//
// None of these is safe in a signal handler unless noted.
#ifndef PROFILER_OS_TIMER_THREAD_H
#define PROFILER_OS_TIMER_THREAD_H

#include "os/thread.h"

struct timer_slot;

// Starts ticks for a thread, which has one slot at most. NULL, with errno, on failure.
struct timer_slot *timer_thread_join(os_tid tid, uint64_t period);

// No tick is sent after this. The timer thread ends soon after the last slot has left.
void timer_thread_leave(struct timer_slot *slot);

// A slot's own thread calls these around code that may wait. No tick that was meant for the code
// before the pause arrives after it, and during it ticks come only while the thread computes flat
// out.
void timer_thread_pause(struct timer_slot *slot);
void timer_thread_resume(struct timer_slot *slot);

// Says that the calling thread runs now, and lets other threads start ticks for it later.
void timer_thread_introduce(void);

// In a signal handler: whether the timer thread has signalled this thread since it last asked.
bool timer_thread_claim_tick(void);

// While glibc signals a thread it holds a lock of that thread's, which the child of a fork would
// inherit. So the timer thread stands still from the first of these until one of the other two.
// In the child every slot has left.
void timer_thread_before_fork(void);
void timer_thread_in_forking_parent(void);
void timer_thread_after_fork(void);

#endif
