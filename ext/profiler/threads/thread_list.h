// The records of all threads. They are recycled but never freed, so a late signal or event can
// always look at one. Needs the sampler's lock unless noted.
#ifndef PROFILER_THREADS_THREAD_LIST_H
#define PROFILER_THREADS_THREAD_LIST_H

#include "threads/thread_record.h"

// The calling thread's record, or NULL. Needs no lock, and is safe in a signal handler.
struct thread *thread_self(void);

// The threads in turn, starting from NULL. With the GVL it needs no lock, and the caller may even
// let other threads run between steps.
struct thread *threads_next(const struct thread *previous);
struct thread *threads_find(VALUE value); // likewise
size_t threads_count(void);

// NULL when memory runs out.
struct thread *threads_add(VALUE value, VALUE identity, VALUE chain, os_tid tid);

// Its timers must be closed.
void threads_remove(struct thread *thread);
void threads_mark(void);
void thread_set_id(struct thread *thread, os_tid tid);

// The threads that run, or lately ran, a followed fiber, linked by `next_followed`.
struct thread *threads_followed(void);
void thread_set_followed(struct thread *thread, bool followed);

// A thread of our own calls this during long work, to hold the GVL for only a millisecond at a
// time. Without the lock.
void thread_give_way(uint64_t *holding_since);

#endif
