// Samples allocations at random gaps. An object is blank when it is born, so it waits in a short
// queue, and is weighed a little later or just before a GC could free it. GVL held, and not the
// lock, unless noted.
#ifndef PROFILER_HOOKS_ALLOCATIONS_H
#define PROFILER_HOOKS_ALLOCATIONS_H

#include "vm/vm.h"

// Adds, retunes or removes the hook to suit the running recordings.
void allocations_update(void);

// Charges all that is queued. Comes before any change to the recordings or their store.
void allocations_drain(void);

// Notices, reports and mends a hook that the VM has stopped calling. Allocates.
void allocations_check_hook(void);

// From GC's marking.
void allocations_mark(void);

// Throws the queue away. Takes no lock.
void allocations_forget(void);

#endif
