// The VM's reports of threads that give up, want and get the GVL.
#ifndef PROFILER_HOOKS_GVL_EVENTS_H
#define PROFILER_HOOKS_GVL_EVENTS_H

// GVL held.
void gvl_events_watch(void);

#endif
