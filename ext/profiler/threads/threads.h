// One record for each Ruby thread of the main Ractor. Records are recycled but never freed, so a
// late signal or event can always look at one. Needs the sampler's lock unless noted.
#ifndef PROFILER_THREADS_THREADS_H
#define PROFILER_THREADS_THREADS_H

#include "native/kernel.h"
#include "os/clock.h"
#include "storage/lock.h"
#include "storage/recordings.h"
#include "vm/gc.h"

// An identity is a small Array that outlives its thread for as long as a sample names it.
enum { IDENTITY_THREAD, IDENTITY_ID, IDENTITY_NAME };

// Where a sample was taken. The stack means nothing once the stack table's generation has moved on.
struct site {
    struct origin origin;
    uint32_t stack;
    uint32_t generation;
};

// Time that has passed and is not yet charged to a stack.
struct account {
    uint64_t held;   // with the GVL, outside GC
    uint64_t away;   // without it, and not wanting it
    uint64_t queued; // waiting for it
    uint64_t parked; // as a suspended fiber
    uint64_t gc[GC_PHASES];
    uint64_t cpu;     // spent during all of those
    uint64_t stalled; // the part of `held` that is known to have been off the CPU
    struct site last_run;
    struct site last_wait;
};

// The thread's previous stack, root first.
struct trail {
    struct vec steps;  // see samples/stack_walk.c
    VALUE scope;       // the innermost that was open then
    uint32_t interned; // how many of them know their node
    uint32_t generation;
    bool truncated;
};

// What a thread was doing at a tick.
enum activity {
    ACTIVITY_MARKING = GC_MARKING,
    ACTIVITY_SWEEPING = GC_SWEEPING,
    ACTIVITY_HELD,
    ACTIVITY_AWAY,
    ACTIVITIES,
};

// See threads/native_frames.h.
struct native_frames {
    struct pile {
        struct vec stacks;
        uint64_t offered;
        unsigned halvings;
    } piles[ACTIVITIES];
    uint64_t rest_until;
    uint64_t last_cost;
};

struct thread { // NOLINT(clang-analyzer-optin.performance.Padding): laid out by cache line
    // What a GVL event only reads. A line that is never written stays in every CPU's cache.
    _Alignas(CACHE_LINE) _Atomic pid_t tid; // 0 while the record is free
    enum gc_phase gc_phase;
    _Atomic uint64_t period; // between its ticks; 0 while nothing records it
    _Atomic uint64_t exited_at;
    VALUE identity;
    VALUE scope; // the current fiber's chain
    bool followed;
    bool restless;
    struct ticker ticker;
    struct kernel_sampler kernel;

    // What it writes, which is one line up to the account's `queued`. The first two say since when
    // the thread has been without the GVL, and has wanted it back, and are 0 while it holds it.
    _Alignas(CACHE_LINE) _Atomic uint64_t left_at;
    _Atomic uint64_t ready_at;
    uint64_t at;         // its time is in the account up to here
    uint32_t runs;       // since it was last judged restless or not
    bool joined_waiting; // no event has been seen since recording began
    struct account account;

    struct account others; // of the fibers that nothing follows, while a followed one runs
    uint64_t cpu;          // its CPU time is in the account up to here
    uint64_t synced_at;    // when that was read
    _Atomic uint64_t skipped_ticks;
    _Atomic uint64_t away_ticks;

    VALUE value;
    VALUE fiber;     // 0 until it is seen to switch or is followed
    VALUE backtrace; // fetched for the next settlement, where its frames cannot be read

    struct trail trail;
    struct native_frames natives;
    struct counters counters;
    uint64_t rest_until; // no tick is taken before this
    uint64_t last_cost;
    uint64_t cpu_when_judged;
    uint64_t gc_ticks[GC_PHASES];
    uint64_t ticks; // in Ruby code and not yet paid for: one long C call can gather many
    enum mark pending_jit;
    bool job_pending;
    bool fiber_unknown;
    bool has_no_timer;
    bool has_no_tap;
    bool adopted; // it began before threads were watched
    bool ignored;

    struct thread *_Atomic next; // among all records, free ones too
    struct thread *next_free;
    struct thread *next_followed;
};

// The calling thread's record, or NULL. Needs no lock, and is safe in a signal handler.
struct thread *thread_self(void);

// The threads in turn, starting from NULL. With the GVL it needs no lock, and the caller may even
// let other threads run between steps.
struct thread *threads_next(const struct thread *previous);
size_t threads_count(void);

// NULL when memory runs out.
struct thread *threads_add(VALUE value, VALUE identity, pid_t tid);
void threads_remove(struct thread *thread);
void threads_mark(void);

// The threads that run, or lately ran, a followed fiber, linked by `next_followed`.
struct thread *threads_followed(void);
void thread_set_followed(struct thread *thread, bool followed);

// A thread of our own calls this during long work, to hold the GVL for only a millisecond at a
// time. Without the lock.
void thread_give_way(uint64_t *holding_since);

void thread_close_timers(struct thread *thread);

// For the child of a fork: closes the descriptors that watch the parent. Takes no lock.
void threads_forget_tickers(void);
void thread_set_id(struct thread *thread, pid_t tid);

// Reading the CPU clock invites the kernel to preempt a thread. So a slower sample than this is
// taken to have been preempted, unless the last tick's was as slow.
#define SLOW_SAMPLE (100 * MICROSECOND)

static inline void thread_count_cost(struct thread *thread, uint64_t cost)
{
    thread->counters.cost += least(cost, most(SLOW_SAMPLE, thread->last_cost));
}

static inline void thread_forget_ticks(struct thread *thread)
{
    thread->ticks = 0;
    thread->natives.piles[ACTIVITY_HELD].stacks.count = 0;
    thread->pending_jit = MARK_NONE;
    thread->job_pending = false;
}

void account_reset(struct account *account);
bool account_owes(const struct account *account);
void account_mark(const struct account *account);

#endif
