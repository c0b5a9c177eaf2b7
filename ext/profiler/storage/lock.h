// The one lock over all sampling state. The GVL is not enough: a tick can interrupt our own code,
// and another Ractor can collect garbage while a thread of ours resumes.
//
// Its holder never blocks, raises, allocates a Ruby object or calls Ruby, so others may spin. A
// signal handler only ever tries it.
#ifndef PROFILER_STORAGE_LOCK_H
#define PROFILER_STORAGE_LOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { CACHE_LINE = 64 };

// The lock, with all else that is written each time the GVL changes hands. The next holder is often
// on another CPU, where each line that the last one wrote costs more than the rest of our work.
struct handover {
    _Alignas(CACHE_LINE) atomic_flag locked;

    // See threads/gvl_history.h.
    struct thread *_Atomic holder;
    _Atomic uint64_t released_at;
    uint64_t holds;
    uintptr_t last_identity;
    uintptr_t last_scope;
};

extern struct handover handover;

static inline bool sampler_try_lock(void)
{
    return !atomic_flag_test_and_set_explicit(&handover.locked, memory_order_acquire);
}

static inline void sampler_lock(void)
{
    while (!sampler_try_lock()) sched_yield();
}

static inline void sampler_unlock(void)
{
    atomic_flag_clear_explicit(&handover.locked, memory_order_release);
}

// For words that another thread, or a signal handler, reads or writes without the lock.
#define LOAD(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define STORE(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)

#endif
