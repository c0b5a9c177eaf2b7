// Pays out whole accounts, so that a recording can begin, flush or end on an exact boundary: all
// time before it is in the sample tables, and none after. Needs the sampler's lock unless noted.
#ifndef PROFILER_SAMPLES_CHECKPOINT_H
#define PROFILER_SAMPLES_CHECKPOINT_H

#include "threads/threads.h"

// Reads the backtraces that settling will need. Calls Ruby, so without the lock.
void settle_prepare(const struct recording *recording);

// Settles every thread and fiber that the recording covers.
void settle_recording(const struct recording *recording, uint64_t now);

// `alive` says whether the thread still has a stack.
void settle_thread(struct thread *thread, uint64_t now, bool alive);

// Settles an account whose stack cannot be read.
void settle_unseen(VALUE identity, VALUE chain, struct account *account, uint64_t now);

// Settles the calling thread if it has been off the CPU for long. Takes the lock itself.
void settle_if_absent(struct thread *thread);

#endif
