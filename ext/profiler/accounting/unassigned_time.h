// Time that has passed and belongs to no stack yet. Each nanosecond is added once and taken once,
// so totals agree with the clocks, and a skipped tick only delays its time. Plain arithmetic.
#ifndef PROFILER_ACCOUNTING_UNASSIGNED_TIME_H
#define PROFILER_ACCOUNTING_UNASSIGNED_TIME_H

#include <stdbool.h>

#include "core/numbers.h"

enum activity {
    ACTIVITY_HELD,      // with the GVL, outside GC
    ACTIVITY_AWAY,      // without it and not wanting it: blocked, or computing in C
    ACTIVITY_QUEUED,    // waiting for it
    ACTIVITY_ASLEEP,    // away, where a reading showed that it was mostly off the CPU
    ACTIVITY_SUSPENDED, // a fiber, while its thread runs another
    ACTIVITY_MARKING,
    ACTIVITY_SWEEPING,
    ACTIVITIES,
};

// All zeros is none.
struct unassigned_time {
    uint64_t wall[ACTIVITIES];
    uint64_t cpu;           // spent during all of those
    uint64_t sampled_waits; // the sum of what unassigned_wait_due has returned
    uint64_t cpu_wait;      // known waiting for a CPU, kept for a stall outside GC
    uint64_t explained;     // off the CPU, and assigned since cpu_wait was last added to
    // The part of each activity that is known to have been off the CPU.
    uint64_t stalled[ACTIVITIES];
};

// Wall time that was taken: `running` with its CPU time, and the rest.
struct time_split {
    uint64_t running;
    uint64_t cpu;
    uint64_t blocked;
};

bool unassigned_is_empty(const struct unassigned_time *time);

static inline void unassigned_add(struct unassigned_time *time, enum activity activity,
                                  uint64_t length)
{
    time->wall[activity] += length;
}

// Takes up to `limit` of an activity's wall time, and none of its CPU time.
uint64_t unassigned_take(struct unassigned_time *time, enum activity activity, uint64_t limit);

// Likewise all that was away, asleep or not.
uint64_t unassigned_take_away(struct unassigned_time *time);

// How much to assign now for a wait of this length; the rest is added. One of a `quantum` or more
// is assigned whole. Shorter ones build up, and the one that fills a quantum takes it, so each
// place gets its true share on average. The first few waits have a smaller quantum, or something
// short would have none sampled.
uint64_t unassigned_wait_due(struct unassigned_time *time, enum activity activity, uint64_t length,
                             uint64_t quantum);

// After a reading: time that is pending as ACTIVITY_AWAY keeps only the CPU time that there is.
void unassigned_settle_away(struct unassigned_time *time);

// The part of `away`, which is not pending, that was spent computing without the GVL. What is
// pending has the first claim, or a wait would get the CPU time of the brief calls before it.
uint64_t unassigned_cpu_while_away(const struct unassigned_time *time, uint64_t away);

// Like unassigned_wait_due, for an absence that ended with a reading. True waits build up apart
// from calls that compute, so that neither gets the other's time.
uint64_t unassigned_measured_away_due(struct unassigned_time *time, uint64_t length,
                                      uint64_t quantum);

// Splits time without the GVL that the caller has taken, and takes its CPU time.
struct time_split unassigned_split_away(struct unassigned_time *time, uint64_t away);

// The time with the GVL, as it would be taken. CPU time that may belong to GC or to a wait is left
// out. Less than `negligible` off the CPU, such as interrupts, counts as running.
struct time_split unassigned_held(const struct unassigned_time *time, uint64_t negligible);
struct time_split unassigned_take_held(struct unassigned_time *time, uint64_t negligible);

// The part of the time with the GVL that was off the CPU, and takes up to `limit` of it.
uint64_t unassigned_off_cpu(const struct unassigned_time *time);
uint64_t unassigned_take_off_cpu(struct unassigned_time *time, uint64_t limit);

// Where no event reports waits: what was on the CPU, and is not yet GC's or a call's without the
// GVL, becomes this activity's.
void unassigned_claim_cpu(struct unassigned_time *time, enum activity activity);

// Takes all of an activity that never blocks, such as a phase of GC.
struct time_split unassigned_take_work(struct unassigned_time *time, enum activity activity);

// How much of `blocked`, which the caller has taken, was spent waiting for a CPU. `delay` is all
// such waiting since the last call. Unless the time is a `stall` with the GVL held, for which that
// is the likeliest cause, it gets only what nothing else explains.
uint64_t unassigned_take_cpu_wait(struct unassigned_time *time, uint64_t delay, uint64_t blocked,
                                  bool stall);

// Time that was assigned with no call of that, and may have held some waiting for a CPU.
static inline void unassigned_explain(struct unassigned_time *time, uint64_t length)
{
    time->explained += length;
}

#endif
