// What a fork and the end of the VM do to the sampler. GVL held, and not the lock.
#ifndef PROFILER_SAMPLER_PROCESS_H
#define PROFILER_SAMPLER_PROCESS_H

#include <stdbool.h>

void process_watch(void);

// In the child of a fork, starts the recordings afresh. Does nothing elsewhere.
void process_after_fork(void);

// Ends all sampling for good, as the VM is about to go. Calls no Ruby.
void process_shut_down(void);

bool process_is_exiting(void);

#endif
