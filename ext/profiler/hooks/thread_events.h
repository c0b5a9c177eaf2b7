// Keeps a record for every thread, from the first recording or label on. GVL held, and not the
// lock; these call Ruby unless noted.
#ifndef PROFILER_HOOKS_THREAD_EVENTS_H
#define PROFILER_HOOKS_THREAD_EVENTS_H

#include "threads/threads.h"

// Nearly free after the first time.
void lives_watch(void);

// The calling thread's record, made if need be. NULL when memory runs out.
struct thread *lives_self(void);

// Ruby 3.1 gives no word of a killed thread, whose ticks go on while Ruby frees the stack that they
// arrive on. This gives the calling thread another. Calls nothing.
void lives_protect_self(void);

// Retires the threads whose end the VM did not report.
void lives_reap(void);

// Brings the name of an identity up to date.
void lives_refresh_name(VALUE identity);

// Drops every record but that of the thread that forked, and returns it. Calls nothing, and needs
// the lock.
struct thread *lives_after_fork(void);

#endif
