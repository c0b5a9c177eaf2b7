// Profiler.event, and Profiler::Event for sources that have no block to wrap. GVL held. In any
// Ractor but the main one they do nothing.
#ifndef PROFILER_BINDING_EVENTS_H
#define PROFILER_BINDING_EVENTS_H

#include "samples/event_samples.h"

struct running_event {
    struct open_event open;
    VALUE scope; // labels what happens inside; nil for an event that is only counted
};

void events_define(VALUE module);

// Whether any recording wants any kind.
bool events_are_on(void);

// Whether one that records the calling fiber wants this kind.
bool events_wanted(VALUE kind);

// Calls `work` inside the event. One whose name is nil counts only if `work` names it.
VALUE events_run(struct running_event *event, VALUE kind, VALUE name, VALUE (*work)(VALUE),
                 VALUE argument);

// Names the event and its scope.
void events_name(struct running_event *event, VALUE name);

#endif
