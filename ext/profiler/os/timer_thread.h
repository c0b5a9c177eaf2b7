// Ticks from a native thread, on nothing but POSIX threads and signals, for systems that lack
// Linux's timers. Like a monotonic timer, it can interrupt a call that waits with the GVL held.
// Each thread may call these for itself; none is safe in a signal handler unless noted.
#ifndef PROFILER_OS_TIMER_THREAD_H
#define PROFILER_OS_TIMER_THREAD_H

#include <stdbool.h>
#include <stdint.h>

struct beat;

// The calling thread's beat, which stays valid for good. NULL, with errno, on failure.
struct beat *metronome_join(void);

// Any thread may set any beat. For 0 it stops, and the metronome's thread ends with the last one.
bool metronome_set(struct beat *beat, uint64_t period);

// A paused beat keeps its place in the period.
void metronome_pause(struct beat *beat, bool paused);

// In a signal handler: whether the metronome has signalled this thread since it last asked.
bool metronome_claim_tick(void);

// While glibc signals a thread it holds a lock of that thread's, which the child of a fork would
// inherit. So the metronome stands still from the first of these until one of the other two.
void metronome_before_fork(void);
void metronome_in_forking_parent(void);
void metronome_after_fork(void);

#endif
