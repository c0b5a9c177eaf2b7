// Keeps a record for every thread, from the first recording or label on. GVL held, and not the
// lock; these call Ruby unless noted.
#ifndef PROFILER_HOOKS_THREAD_EVENTS_H
#define PROFILER_HOOKS_THREAD_EVENTS_H

#include "threads/thread_list.h"

// `before_begin` is called first in each new thread. Nearly free after the first time.
void thread_events_watch(void (*before_begin)(void));

// The calling thread's record, made if need be. NULL when memory runs out.
struct thread *thread_events_self(void);

// Ruby 3.1 gives no word of a killed thread, whose ticks go on while Ruby frees the stack that they
// arrive on. This gives the calling thread another. Calls nothing.
void thread_events_protect_self(void);
bool thread_events_self_is_protected(void); // safe in a signal handler

// Retires the threads whose end the VM did not report.
void thread_events_reap(void);

// Drops every record but that of the thread that forked, and returns it. Calls nothing, and needs
// the lock.
struct thread *thread_events_after_fork(void);

// From now on, an identity has the name that its thread began with. Calls Ruby.
void thread_events_keep_names(void);

#endif
