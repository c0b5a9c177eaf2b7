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

// The calling thread has held the lock since `start`, as it does to copy a table. The time of the
// ticks that this kept out goes to `(not sampled)`, with no warning, and not to the next stack.
void lost_ticks_after_own_work(uint64_t start);

// A tick has been sampled.
void lost_ticks_note_sample(struct thread *thread);

#endif
