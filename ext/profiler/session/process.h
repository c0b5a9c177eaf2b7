// What a fork and the end of the VM do to the sampler. GVL held, and not the lock.
#ifndef PROFILER_SESSION_PROCESS_H
#define PROFILER_SESSION_PROCESS_H

#include <stdbool.h>

void process_watch(void);

// Keeps a record for every thread from now on, also in the child of a fork. Calls Ruby.
void process_watch_threads(void);

// Lets other threads run until none is inside our finalizer or one of our hooks. If Ruby forks
// while one is inside a finalizer, the child never runs any. From any Ractor.
void process_wait_for_others(void);

// In the child of a fork, starts the recordings afresh. Does nothing elsewhere.
void process_after_fork(void);

// Ends all sampling for good, as the VM is about to go. Calls no Ruby.
void process_shut_down(void);

#endif
