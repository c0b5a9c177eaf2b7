// One Ruby thread of the main Ractor. Each part of its record is written by one module, named
// beside it; this one only sets them up. Needs the sampler's lock unless noted.
#ifndef PROFILER_THREADS_THREAD_RECORD_H
#define PROFILER_THREADS_THREAD_RECORD_H

#include "os/clock.h"
#include "os/ticks.h"
#include "threads/native_frames.h"
#include "threads/pending_ticks.h"

// An identity is a small Array that outlives its thread for as long as a sample names it.
enum { IDENTITY_THREAD, IDENTITY_ID, IDENTITY_NAME };

enum gvl_state { GVL_RELEASED, GVL_WANTED, GVL_HELD };

struct current_fiber {
    VALUE scope; // its chain
    VALUE value; // 0 until the thread is seen to switch, or is followed
    uint32_t switches;
    bool runs_task; // for another thread, whose chain it has
};

struct thread_timer {
    _Atomic uint64_t period; // between its ticks; 0 while nothing records it
    bool switches_often;
    bool failed;
    bool ignored; // a thread of our own
    struct ticker ticker;
    uint64_t cpu_when_judged;
};

// Where a fiber was sampled, for the time that is left over at a checkpoint.
struct last_sites {
    struct site run;
    struct site wait;
    struct site first_run;    // since the last checkpoint
    uint64_t first_run_lacks; // of the CPU time that a tick stands for
    uint32_t runs;            // how many were sampled since then
};

// What a fiber takes with it while it is suspended.
struct fiber_time {
    struct unassigned_time unassigned;
    struct last_sites sites;
};

struct previous_stack {
    struct vec frames; // of struct previous_frame, root first
    VALUE scope;       // the innermost that was open then
    uint32_t interned; // how many of the frames know their node
    uint32_t generation;
    bool truncated;
};

struct previous_frame {
    VALUE handle;
    int32_t line;
    uint32_t node;
};

// The thread's clocks at a moment when its ticks were arriving.
struct tick_watch {
    uint64_t cpu;
    struct cpu_modes modes;
};

struct thread { // NOLINT(clang-analyzer-optin.performance.Padding): laid out by cache line
    // What a hand-over of the GVL only reads. A line that is not written stays in every CPU's
    // cache.
    _Alignas(CACHE_LINE) _Atomic os_tid tid; // 0 while the record is free
    bool followed;                           // threads/thread_list
    VALUE identity;
    struct current_fiber fiber;   // hooks/fiber_events
    struct thread_timer timer;    // timers/thread_timers
    struct native_frames natives; // threads/native_frames

    // What it writes, all in the first line.
    _Alignas(CACHE_LINE) uint32_t runs; // timers/thread_timers
    _Atomic uint8_t gvl;                // hooks/gvl_events: an enum gvl_state, if they are kept
    struct thread_time time;            // accounting/thread_time

    struct pending_ticks ticks;     // threads/pending_ticks
    struct last_sites sites;        // samples/time_samples
    struct previous_stack previous; // samples/stack_walk
    struct fiber_time unfollowed;   // samples/suspended_fibers: while a followed fiber runs
    struct tick_watch watch;        // samples/lost_ticks
    bool knows_cpu_wait;            // samples/cpu_waits
    VALUE backtrace;                // samples/checkpoint: where its frames cannot be read
    uint32_t unreported_switch;     // signal/signal_handler

    VALUE value;
    bool predates_hooks;
    struct thread *_Atomic next; // these three are threads/thread_list's
    struct thread *next_free;
    struct thread *next_followed;
};

// Sets up all but `tid` and the links, and takes them down again.
void thread_init(struct thread *thread, VALUE value, VALUE identity, VALUE chain);
void thread_free(struct thread *thread);
void thread_mark(const struct thread *thread);

// Starts its time afresh, as a recording begins to cover it, and lets go of what it keeps alive.
void thread_open_time(struct thread *thread, bool holds_gvl, uint64_t now);
void thread_close_time(struct thread *thread);

// Exchanges the running fiber's time for another's, which NULL leaves empty.
struct fiber_time thread_swap_time(struct thread *thread, const struct fiber_time *other);
void fiber_time_mark(const struct fiber_time *time);

// Needs no lock.
static inline uint64_t thread_period(const struct thread *thread)
{
    return LOAD(thread->timer.period);
}

static inline void thread_drain_kernel(struct thread *thread)
{
    if (thread->natives.kernel.period) native_frames_drain_kernel(&thread->natives, &thread->time);
}

static inline struct wait_time thread_advance(struct thread *thread, uint64_t now)
{
    thread_drain_kernel(thread);
    return thread_time_advance(&thread->time, now);
}

// Costs a system call.
static inline void thread_read_cpu(struct thread *thread)
{
    thread_time_add_cpu(&thread->time, clock_cpu(LOAD(thread->tid)));
}

// Whether that was done since the last advance.
static inline bool thread_has_read_cpu(const struct thread *thread)
{
    return thread->time.cpu_read_at == thread->time.at;
}

// Reads it if need be, and returns from when to count the sample's cost. A thread whose turn is
// over is preempted in that call, so on a busy machine one sample after another would look slow.
static inline uint64_t thread_read_cpu_in_sample(struct thread *thread, uint64_t start)
{
    if (!thread_has_read_cpu(thread)) thread_read_cpu(thread);
    uint64_t now = clock_now();
    return now - start > SLOW_SAMPLE ? now : start;
}

// Its ticks in Ruby code have had their sample, or will get none.
static inline void thread_forget_ticks(struct thread *thread)
{
    pending_ticks_clear(&thread->ticks);
    native_frames_drop(&thread->natives, ACTIVITY_HELD);
}

// Brings the name of an identity up to date. Calls Ruby, so without the lock.
void thread_refresh_name(VALUE identity);

#endif
