// Followed fibers while they are suspended. Each takes its account with it, so its totals are its
// own, and its wait goes to the recordings that follow it. Needs the sampler's lock unless noted.
#ifndef PROFILER_SAMPLES_SUSPENDED_FIBERS_H
#define PROFILER_SAMPLES_SUSPENDED_FIBERS_H

#include "threads/threads.h"

// The calling thread, whose record still names the fiber that it left, now runs this one.
void suspended_fibers_switch(struct thread *thread, VALUE fiber, VALUE chain);

// Reads the backtraces that suspended_fibers_settle will need. Calls Ruby, so without the lock.
void suspended_fibers_prepare(const struct recording *recording);

// Pays all that is owed for the suspended fibers that the recording covers.
void suspended_fibers_settle(const struct recording *recording, uint64_t now);

// Lets go of the fibers that no recording follows any more, or of all.
void suspended_fibers_sweep(bool all);
void suspended_fibers_mark(void);

#endif
