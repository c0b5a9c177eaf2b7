// The VM's reports of threads that give up, want and get the GVL.
#ifndef PROFILER_HOOKS_GVL_EVENTS_H
#define PROFILER_HOOKS_GVL_EVENTS_H

#include "threads/thread_record.h"

// GVL held.
void gvl_events_watch(void);

// From now on each record's `gvl` is kept up to date, whether or not anything is recorded.
void gvl_events_keep_states(void);
void gvl_events_note_state(struct thread *thread, enum gvl_state state); // NULL is no thread

#endif
