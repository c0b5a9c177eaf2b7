// Reads the size of the process for the recordings that have a timeline. Ticks
// prompt that, so a process that only waits has no readings.
#ifndef PROFILER_SAMPLES_SIZE_SAMPLES_H
#define PROFILER_SAMPLES_SIZE_SAMPLES_H

#include <stdint.h>

// Ruby cannot be asked in a signal handler, so readings have the heap's size as of the last call of
// this. GVL held, or from a GC hook.
void size_samples_note_heap(void);

// Takes a reading if one is due and the sampler's lock is free. Callable from a signal handler.
void size_samples_take(uint64_t now);

#endif
