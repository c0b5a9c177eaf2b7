// The chain of scopes of the running fiber. GVL held, and not the lock.
#ifndef PROFILER_HOOKS_FIBER_EVENTS_H
#define PROFILER_HOOKS_FIBER_EVENTS_H

#include "threads/threads.h"

// These call Ruby.
VALUE fiber_events_chain(void);
void fiber_events_open_scope(VALUE self);
void fiber_events_on_entered(void);

// Any thread may close any scope, in any order, any number of times.
void fiber_events_close_scope(VALUE self);

// The calling fiber's endpoint may have changed.
void fiber_events_note_endpoint(void);

// The calling thread now runs this fiber. Calls no Ruby method.
void fiber_events_switch(struct thread *thread, VALUE fiber, VALUE chain);

#endif
