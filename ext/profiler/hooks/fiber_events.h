// The chain of scopes of the running fiber. GVL held, and not the lock.
#ifndef PROFILER_HOOKS_FIBER_EVENTS_H
#define PROFILER_HOOKS_FIBER_EVENTS_H

#include "threads/thread_list.h"

// These call Ruby.
VALUE fiber_events_chain(void);
void fiber_events_open_scope(VALUE self);
void fiber_events_on_entered(void);

// Makes the calling fiber work for whoever has this chain, or with nil for nobody. Calls Ruby.
void fiber_events_work_for(VALUE chain);

// Any thread may close any scope, in any order, any number of times.
void fiber_events_close_scope(VALUE self);

// Also closes the events inside it whose end never came, as when an interrupt skipped a subscriber.
void fiber_events_close_block(VALUE self);

// The calling fiber's endpoint may have changed.
void fiber_events_note_endpoint(void);

// Notes which fiber a new thread begins with, so that it can be suspended. Allocates.
void fiber_events_note_fiber(struct thread *thread);

// The calling thread now runs this fiber. Calls no Ruby method.
void fiber_events_switch(struct thread *thread, VALUE fiber, VALUE chain);

#endif
