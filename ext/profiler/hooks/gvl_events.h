// A thread's waits, from the VM's GVL events. A waiting thread is never signalled: its stack is
// read as it resumes, once enough waiting has built up.
#ifndef PROFILER_HOOKS_GVL_EVENTS_H
#define PROFILER_HOOKS_GVL_EVENTS_H

#include "threads/threads.h"

// GVL held.
void gvl_watch(void);

// The first recording samples every wait, however busy the process was at the last. Lock held.
void gvl_forget_load(void);

// A running thread was sampled, which leaves less room for waits. Lock held.
void gvl_note_tick(uint64_t period);

// The calling thread is known to hold the GVL, whatever its events have said. Lock held.
void gvl_note_held(struct thread *thread, uint64_t now);

#endif
