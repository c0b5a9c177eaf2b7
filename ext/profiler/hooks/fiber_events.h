// The chain of scopes of the running fiber. GVL held, and not the lock.
#ifndef PROFILER_HOOKS_FIBER_EVENTS_H
#define PROFILER_HOOKS_FIBER_EVENTS_H

#include "threads/threads.h"

// These call Ruby.
VALUE fibers_chain(void);
void fibers_open_scope(VALUE self);
void fibers_on_entered(void);

// Any thread may close any scope, in any order, any number of times.
void fibers_close_scope(VALUE self);

// The calling fiber's endpoint may have changed.
void fibers_note_endpoint(void);

// The calling thread now runs this fiber. Calls no Ruby method.
void fibers_switch(struct thread *thread, VALUE fiber, VALUE chain);

#endif
