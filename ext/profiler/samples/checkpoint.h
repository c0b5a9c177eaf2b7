// Assigns all of a thread's time, so that a recording can begin, flush or end on an exact boundary:
// all time before it is in the samples, and none after. Needs the sampler's lock unless noted.
#ifndef PROFILER_SAMPLES_CHECKPOINT_H
#define PROFILER_SAMPLES_CHECKPOINT_H

#include "threads/thread_list.h"

// Reads the backtraces that a checkpoint will need. Calls Ruby, so without the lock.
void checkpoint_prepare(const struct recording *recording);

// For every thread and fiber that the recording covers.
void checkpoint_recording(const struct recording *recording, uint64_t now);

// `alive` says whether the thread still has a stack.
void checkpoint_thread(struct thread *thread, uint64_t now, bool alive);

// Assigns only a long absence of the calling thread from the CPU. Takes the lock itself.
void checkpoint_absence(struct thread *thread);

#endif
