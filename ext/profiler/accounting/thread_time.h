// A thread's state, and its time by state. It reads no clock and knows no Ruby: events and clock
// readings come in, and unassigned time comes out. One caller at a time, unless noted.
#ifndef PROFILER_ACCOUNTING_THREAD_TIME_H
#define PROFILER_ACCOUNTING_THREAD_TIME_H

#include <stdatomic.h>

#include "accounting/unassigned_time.h"

// Less time off the CPU may be put down to what the thread did just before or after.
#define SHORTEST_STALL MILLISECOND

enum thread_state {
    THREAD_RUNNING,
    THREAD_MARKING,
    THREAD_SWEEPING,
    THREAD_AWAY,
    THREAD_QUEUED,
    THREAD_UNSEEN, // without the GVL since before the recording, so either away or queued
    THREAD_EXITED,
};

enum thread_event {
    EVENT_RELEASED, // gave the GVL up
    EVENT_READY,    // wants it
    EVENT_HOLDING,  // has it, whatever earlier events said
    EVENT_MARKING,
    EVENT_SWEEPING,
    EVENT_NOT_COLLECTING, // likewise
    EVENT_EXITED,
};

// A brief hand-over of the GVL writes only as far as ACTIVITY_QUEUED of `unassigned`.
struct thread_time {
    _Atomic enum thread_state state;
    bool sees_waits;           // the VM reports the GVL's events
    _Atomic uint64_t left_at;  // when it gave the GVL up, in the states without it
    _Atomic uint64_t ready_at; // when it became queued, or exited
    uint64_t at;               // wall time up to here has been added
    struct unassigned_time unassigned;
    uint64_t cpu;         // CPU time up to this reading has been added
    uint64_t cpu_read_at; // what `at` was then
};

// One stretch without the GVL, which ended at `end`: first away, then queued.
struct wait_time {
    uint64_t away;
    uint64_t queued;
    uint64_t end;
};

// Starts afresh from these readings, unless the thread has exited.
void thread_time_open(struct thread_time *time, enum thread_state state, bool sees_waits,
                      uint64_t now, uint64_t cpu);

// The only place where the state changes. Time since the last thread_time_advance counts as the
// new state's, except that giving up the GVL and wanting it are dated `now`. Any thread may report
// those two at any time.
void thread_time_change(struct thread_time *time, enum thread_event event, uint64_t now);

// Safe at any time.
static inline enum thread_state thread_time_state(const struct thread_time *time)
{
    return atomic_load_explicit(&time->state, memory_order_acquire);
}

static inline bool thread_state_has_gvl(enum thread_state state)
{
    return state <= THREAD_SWEEPING;
}

// Adds the wall time up to `now`, but for a wait, which is the caller's to assign or to add.
struct wait_time thread_time_advance(struct thread_time *time, uint64_t now);

// Likewise for a thread that has just got the GVL, and now runs.
struct wait_time thread_time_resume(struct thread_time *time, uint64_t now);

// Adds the CPU time up to this reading of the thread's clock, and returns how much that was.
uint64_t thread_time_add_cpu(struct thread_time *time, uint64_t cpu);

// Likewise at the end of `run` with the GVL held. As much of that as the clock has not moved was a
// stall, whatever CPU time is pending from before.
void thread_time_add_cpu_after_run(struct thread_time *time, uint64_t cpu, uint64_t run);

// Whether to add a reading before a phase of GC begins or ends. Without it, a phase that was kept
// off its CPU would get the CPU time of what ran before and after it.
bool thread_time_gc_needs_cpu(const struct thread_time *time);

// Saves a reading: takes the time since the last one to have been on the CPU. The next real
// reading makes up for any error.
void thread_time_assume_cpu(struct thread_time *time);

// Like thread_time_add_cpu, for a tick that finds an activity which no event reports. That
// activity gets the new CPU time as its wall time.
void thread_time_add_cpu_as(struct thread_time *time, uint64_t cpu, enum activity activity);

// What it was doing at a moment since the last advance. Queued counts as away.
enum activity thread_time_activity_at(const struct thread_time *time, uint64_t moment);

// The last moment at which it is known to have existed.
uint64_t thread_time_last_seen(const struct thread_time *time);

#endif
