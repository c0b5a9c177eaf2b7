// Timers that signal one thread. One caller at a time for each ticker; only the portable source
// calls malloc.
//
// A ticker's first tick comes at a random point of its period. Otherwise work that is shorter than
// a period would never be sampled, however much of it there was.
#ifndef PROFILER_OS_TICKS_H
#define PROFILER_OS_TICKS_H

#include "os/thread.h"

enum tick_source {
    TICKS_AUTO,      // perf, or else the CPU timer
    TICKS_PERF,      // counts time on a CPU, and fires only in user mode
    TICKS_CPU,       // counts time on a CPU, no finer than the kernel's tick
    TICKS_MONOTONIC, // counts all time, so it can interrupt a call that waits
    TICKS_PORTABLE,  // from os/timer_thread.h; the portable back end has no other
};

// A descriptor on which the kernel counts a thread's CPU time. Only the back end looks inside.
struct counter {
    int fd;
    uint64_t id; // 0 while closed
    uint64_t period;
};

// All zeros is a closed ticker.
struct ticker {
    enum tick_source asked;
    enum tick_source source; // TICKS_AUTO while stopped
    uint64_t period;         // 0 while stopped
    uint64_t remaining;      // of the period, while paused
    struct counter perf;
    int timer;
    struct timer_slot *slot;
};

// What this build has: the CPU and monotonic timers, and perf.
extern const bool TICKS_HAVE_KERNEL_TIMERS;
extern const bool TICKS_HAVE_PERF;

// Whether the calling thread can open a perf event now. Sets errno if not. Counts as a ticker's
// call.
bool ticks_perf_is_allowed(void);

// Whether the kernel raises a CPU timer's signal only on the way back to user mode, as perf's is.
// Older ones can raise it in a call that is about to wait.
bool ticks_cpu_timer_is_gentle(void);

// The kernel's tick, which is the shortest period that a CPU timer can keep.
uint64_t ticks_cpu_timer_resolution(void);

// Starts, retimes or (for a period of 0) stops the ticker. Sets errno on failure. Stopping leaves
// a perf event open until ticker_close, since opening the first in a while takes milliseconds.
bool ticker_set(struct ticker *ticker, os_tid tid, enum tick_source source, uint64_t period);

// A perf event has no first period of its own. So while this is true, a tick must call
// ticker_take_up_period, which is safe in a signal handler.
static inline bool ticker_awaits_first_tick(const struct ticker *ticker)
{
    return ticker->source == TICKS_PERF && ticker->perf.period != ticker->period;
}

void ticker_take_up_period(struct ticker *ticker);

// Puts a running CPU timer on TICKS_AUTO, and so on perf if that is allowed. Unlike ticker_set, it
// is safe in a signal handler.
void ticker_prefer_perf(struct ticker *ticker, os_tid tid);

// The ticker's own thread calls these, to keep a monotonic or portable ticker quiet while it may be
// waiting. Other sources need no help.
void ticker_pause(struct ticker *ticker);
void ticker_resume(struct ticker *ticker);

void ticker_close(struct ticker *ticker);

// For the child of a fork, which has the parent's descriptors but not its timers.
void ticker_forget(struct ticker *ticker);

#endif
