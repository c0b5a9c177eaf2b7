// The life of a recording, and of the sampler that serves them all. GVL held, and not the lock.
// These call Ruby, so they can raise whatever is raised in the calling thread.
#ifndef PROFILER_SESSION_SAMPLER_H
#define PROFILER_SESSION_SAMPLER_H

#include "symbolize/snapshot.h"

enum start_status {
    START_OK,
    START_NO_MEMORY,
    START_NO_JOB,
    START_NO_TIMER, // see errno
    START_NO_PERF,  // see errno
    START_EXITING,
};

enum cut {
    CUT_PEEK,  // copies what it has
    CUT_FLUSH, // hands that over, and goes on
    CUT_STOP,
};

void sampler_init(void);

// A recording that follows has an unopened `scope`.
enum start_status sampler_start(struct recording *recording);

// Fills an empty snapshot, or with NULL throws the samples away. False when the recording is not
// running. A snapshot that could not be filled says so.
bool sampler_cut(struct recording *recording, enum cut cut, struct snapshot *snapshot);

// Fills `wall` with the recording's time in each state, up to this moment.
void sampler_totals(struct recording *recording, uint64_t *wall);

// Between these the program may set its own handler for the tick signal. From any Ractor.
void sampler_lend_signal(void);
void sampler_take_signal_back(void);

void sampler_ignore_current_thread(void);
void sampler_after_fork(void);

// For the releases that crash when a Ractor starts under an allocation or GC hook.
void sampler_note_ractors(bool present);

// Whether this process may open perf events. Sets errno if not.
bool sampler_has_perf(void);

// Whether it may also sample the kernel, and read its symbols.
bool sampler_has_kernel_frames(void);

#endif
