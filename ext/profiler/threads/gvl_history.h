// Who held the GVL lately, so that a wait can name the threads that caused it. Needs the
// sampler's lock unless noted.
#ifndef PROFILER_THREADS_GVL_HISTORY_H
#define PROFILER_THREADS_GVL_HISTORY_H

#include "threads/thread_record.h"

// The thread that took the GVL last, or NULL for one with no record. Needs no lock.
static inline struct thread *gvl_history_current(void)
{
    return LOAD(handover.holder);
}

// The holder has given the GVL up, which Ruby 3.2 does not say at the end of a time slice. Needs no
// lock.
static inline void gvl_history_release(uint64_t now)
{
    STORE(handover.released_at, now);
}

static inline bool gvl_history_none_since(uint64_t time)
{
    return LOAD(handover.released_at) < time;
}

// The thread has taken the GVL, or its endpoint may have changed while it holds it.
void gvl_history_note(struct thread *thread, uint64_t now);

// Charges `due` of a wait for the GVL, shared among those who held it from `start` to `end`.
void gvl_history_charge(struct sample *sample, struct site site, uint64_t due, uint64_t start,
                        uint64_t end);

void gvl_history_clear(void);
void gvl_history_mark(void);

#endif
