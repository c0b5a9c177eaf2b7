// Notices a thread that computes and gets no tick, whatever the cause: a handler that replaced
// ours, a blocked signal, a closed descriptor. Needs the sampler's lock; safe in a signal handler.
#ifndef PROFILER_SAMPLES_LOST_TICKS_H
#define PROFILER_SAMPLES_LOST_TICKS_H

#include "threads/thread_list.h"

#define SHORTEST_LOSS (40 * MILLISECOND)

bool lost_ticks_examine(struct thread *thread);

// If so, that time goes to `(not sampled)` with a warning, and this is true. The thread's time must
// have been advanced.
static inline bool lost_ticks_found(struct thread *thread)
{
    return thread->time.unassigned.wall[ACTIVITY_HELD] >= SHORTEST_LOSS &&
           lost_ticks_examine(thread);
}

// A tick has been sampled.
void lost_ticks_note_sample(struct thread *thread);

#endif
