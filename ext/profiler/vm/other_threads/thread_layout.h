// Ruby 3.1 and 3.2 have no call for another thread's frames, and 3.1 none for who holds the GVL.
// No offset is assumed: each place is found by looking for a value that is known, and what was not
// found has no answer. Nothing is looked for from Ruby 3.3 on.
//
// A thread is given as the data of its Thread. Unless noted these run on any thread, and only read.
#ifndef PROFILER_VM_OTHER_THREADS_THREAD_LAYOUT_H
#define PROFILER_VM_OTHER_THREADS_THREAD_LAYOUT_H

#include "vm/vm.h"

// GVL held, in the main Ractor. Calls Ruby.
void vm_layout_learn(void);

// NULL when the GVL is free, or its place is not known.
const void *vm_layout_gvl_holder(void);

// Sets `waiting` for each of the threads that is in the queue for the GVL. A thread may be NULL.
void vm_layout_find_gvl_waiters(const void *const *threads, size_t count, bool *waiting);

// Runs `work` under the fault guard, with Ruby taking the thread's frames for the caller's own.
// False when that cannot be done, or faulted.
bool vm_layout_run_as(const void *thread, void (*work)(void *), void *argument);

#endif
