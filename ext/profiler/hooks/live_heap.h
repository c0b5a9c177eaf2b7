// Which sampled objects are still alive. GVL held, and not the lock, unless noted.
//
// They are held weakly, which needs no hook on every free. That means calling Ruby, which no hook
// or job may do, so a finalizer does it after each GC: the VM holds exceptions back meanwhile.
// Until then the objects are marked, so each outlives the first collection after its birth.
#ifndef PROFILER_HOOKS_LIVE_HEAP_H
#define PROFILER_HOOKS_LIVE_HEAP_H

#include "threads/thread_list.h"

// `drain` brings in the sampled objects that are still on their way.
void live_heap_init(void (*drain)(void));

// For the postponed job: makes up for a finalizer that Ruby had no stack to call. Calls no method.
void live_heap_recover(void);

// Starts or ends the finalizers to suit the running recordings.
void live_heap_update(void);

// What this work allocates is not the program's doing, and must not be held.
bool live_heap_is_at_work(const struct thread *thread);
void live_heap_after_fork(void);

// Whether another thread is inside the finalizer. From any Ractor.
bool live_heap_other_is_finalizing(void);

// Follows an object on behalf of one entry. `key` is 0 for the object's first recording. Lock held.
void live_heap_track(struct recording *recording, uint32_t entry, VALUE object, uint64_t weight,
                     uint64_t *key);

// The CPU time that following one object has lately taken, after it was sampled.
uint64_t live_heap_cost(void);

// Finds what is alive, and weighs it again. With `collect`, runs a full GC first. Calls Ruby.
void live_heap_survey(struct recording *recording, bool collect);

// False once more samples would soon leave no room for their stacks. GVL held.
bool live_heap_has_room(const struct recording *recording);

// Writes the last survey into the recording's entries. Lock held.
void live_heap_report(struct recording *recording);

// Lock held.
void live_heap_mark(void);

#endif
