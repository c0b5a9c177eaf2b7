// A thread's ticks whose time is not assigned yet, and what sampling them costs. Needs the
// sampler's lock unless noted; safe in a signal handler.
#ifndef PROFILER_THREADS_PENDING_TICKS_H
#define PROFILER_THREADS_PENDING_TICKS_H

#include "accounting/unassigned_time.h"
#include "storage/lock.h"
#include "storage/sample_table.h"
#include "vm/jit.h"

// A slower sample is taken to have been preempted, unless the last tick's was as slow.
#define SLOW_SAMPLE (100 * MICROSECOND)

// All zeros is none.
struct pending_ticks {
    _Atomic uint64_t counts[ACTIVITIES]; // one long C call can gather many
    _Atomic uint64_t skipped;
    struct counters counters;
    uint64_t skip_until;
    uint64_t last_cost;
    enum jit jit; // whose code the last one interrupted
    bool job_requested;
};

// Needs no lock.
static inline void pending_ticks_add(struct pending_ticks *ticks, enum activity activity)
{
    atomic_fetch_add_explicit(&ticks->counts[activity], 1, memory_order_relaxed);
}

// Needs no lock.
static inline void pending_ticks_skip(struct pending_ticks *ticks)
{
    atomic_fetch_add_explicit(&ticks->skipped, 1, memory_order_relaxed);
}

static inline uint64_t pending_ticks_take(struct pending_ticks *ticks, enum activity activity)
{
    return LOAD(ticks->counts[activity]) ? atomic_exchange(&ticks->counts[activity], 0) : 0;
}

// The postponed job is to read the stack.
static inline void pending_ticks_await_job(struct pending_ticks *ticks, enum jit jit)
{
    ticks->jit = jit;
    ticks->job_requested = true;
}

// Those in Ruby code have had their sample, or will get none.
static inline void pending_ticks_clear(struct pending_ticks *ticks)
{
    STORE(ticks->counts[ACTIVITY_HELD], 0);
    ticks->jit = JIT_NONE;
    ticks->job_requested = false;
}

static inline void pending_ticks_count(struct pending_ticks *ticks, struct counters counters)
{
    counters_add(&ticks->counters, counters);
}

static inline void pending_ticks_count_cost(struct pending_ticks *ticks, uint64_t cost)
{
    ticks->counters.cost += least(cost, most(SLOW_SAMPLE, ticks->last_cost));
}

// After a sample, ticks are skipped for nine times its cost, so sampling takes at most a tenth of
// the time. One slow sample may be a page fault or a preemption, so it takes two in a row.
static inline void pending_ticks_throttle(struct pending_ticks *ticks, uint64_t start, uint64_t end)
{
    ticks->skip_until = end + 9 * least(end - start, ticks->last_cost);
    pending_ticks_count_cost(ticks, end - start);
    ticks->last_cost = end - start;
}

static inline struct counters pending_ticks_take_counters(struct pending_ticks *ticks)
{
    struct counters counters = ticks->counters;
    if (LOAD(ticks->skipped)) counters.skipped_ticks += atomic_exchange(&ticks->skipped, 0);
    ticks->counters = (struct counters){0};
    return counters;
}

#endif
