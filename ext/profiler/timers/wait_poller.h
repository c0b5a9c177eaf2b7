// Finds waits on Ruby 3.1, which has no GVL events, without signalling a thread that waits.
//
// A native thread looks once an interval for the moment when the thread that ran last is asleep,
// and asks for the job. The VM leaves that request with the sleeper, which runs it as it wakes,
// still inside the call that waited. Needs the sampler's lock.
#ifndef PROFILER_TIMERS_WAIT_POLLER_H
#define PROFILER_TIMERS_WAIT_POLLER_H

#include "storage/sample.h"

// Sets how often it looks. For 0, its thread ends.
void wait_poller_set(uint64_t period);
void wait_poller_after_fork(void);

// A lone thread that computes without the GVL races with no other, so its own tick can ask. The
// wait poller may not get a CPU in time. Safe in a signal handler.
void wait_poller_note_away_tick(uint64_t now);

// Every run of the job calls this. The thread may be NULL.
void wait_poller_note_job(const struct thread *thread);

// If the wait poller asked for this job, pays the wait that has just ended to the calling stack.
void wait_poller_pay_wait(struct thread *thread, uint64_t now);

// Pays for what the thread has computed without the GVL.
void wait_poller_pay_away(struct sample *sample, struct thread *thread, struct site site);

#endif
