// Followed fibers while they are suspended. Each takes its time with it, so its totals are its own,
// and its wait goes to the recordings that follow it. Needs the sampler's lock unless noted.
#ifndef PROFILER_SAMPLES_SUSPENDED_FIBERS_H
#define PROFILER_SAMPLES_SUSPENDED_FIBERS_H

#include "threads/thread_list.h"

// The calling thread, whose record still names the fiber that it left, now runs this one.
void suspended_fibers_switch(struct thread *thread, VALUE fiber, VALUE chain);

// Reads the backtraces that a checkpoint will need. Calls Ruby, so without the lock.
void suspended_fibers_prepare(const struct recording *recording);

// Assigns all the time of the suspended fibers that the recording covers.
void suspended_fibers_checkpoint(const struct recording *recording, uint64_t now);

// Likewise for the fibers that nothing follows, while the thread runs a followed one.
void suspended_fibers_assign_unfollowed(struct thread *thread, uint64_t now);

// Lets go of the fibers that no recording follows any more, or of `every` one.
void suspended_fibers_sweep(bool every);
void suspended_fibers_mark(void);

#endif
