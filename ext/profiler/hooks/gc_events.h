// GC pauses, timed by the VM's hooks where those cost nothing or a timeline needs them. Otherwise
// the ticks that land in a pause stand for it.
#ifndef PROFILER_HOOKS_GC_EVENTS_H
#define PROFILER_HOOKS_GC_EVENTS_H

#include <stdbool.h>

// Adds or removes the hooks to suit the running recordings. GVL held, and not the lock.
void gc_events_update(void);

// Warns the timelines if Ractors have cost them the hooks. GVL held, and not the lock.
void gc_events_check_hook(void);

// Safe in a signal handler.
bool gc_events_are_hooked(void);

#endif
