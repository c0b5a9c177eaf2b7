// Finds waits on Ruby 3.1, which has no GVL events, without signalling a thread that waits.
//
// A native thread looks once an interval for the moment when the thread that ran last is asleep,
// and asks for the job. The VM leaves that request with the sleeper, which runs it as it wakes,
// still inside the call that waited. Needs the sampler's lock; the notes are safe in a signal
// handler.
#ifndef PROFILER_TIMERS_WAIT_POLLER_H
#define PROFILER_TIMERS_WAIT_POLLER_H

#include "threads/thread_list.h"

// Sets how often it looks. For 0, its thread ends.
void wait_poller_set(uint64_t period);
void wait_poller_after_fork(void);

// When it asked for a job that has not run yet, or 0.
uint64_t wait_poller_asked_at(void);

// A lone thread that computes without the GVL races with no other, so its own tick can ask. The
// poller may not get a CPU in time.
void wait_poller_note_away_tick(uint64_t now);

// This thread, which may be NULL, was found running Ruby code.
void wait_poller_note_run(const struct thread *thread);

// Every run of the job calls this instead.
void wait_poller_note_job(const struct thread *thread);

#endif
