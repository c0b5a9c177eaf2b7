// A list of threads, and the text of what each is doing now. with_gvl.h and from_native.h fill one.
#ifndef PROFILER_THREAD_DUMP_THREAD_DUMP_H
#define PROFILER_THREAD_DUMP_THREAD_DUMP_H

#include "thread_dump/dump_frames.h"
#include "threads/thread_list.h"

enum { MOST_THREADS = 8192 };

// Without the GVL, any of these objects may be freed at any moment.
struct dumped_thread {
    const struct thread *record; // NULL if it has none
    VALUE value;
    struct vm_copy copy;
    os_tid tid;
    uint64_t cpu;
    bool sleeps;
    bool holds_gvl;
    VALUE name;         // given only with the GVL
    VALUE fiber, chain; // likewise, to have a suspended fiber in its place
};

struct thread_dump {
    bool has_gvl;
    size_t count;
    struct dumped_thread threads[MOST_THREADS];
    const void *data[MOST_THREADS]; // of each Thread; NULL while it has not been read
    bool waiting[MOST_THREADS];     // for the GVL
    struct dump_text text;
};

// NULL when memory runs out.
struct thread_dump *thread_dump_new(void);
void thread_dump_free(struct thread_dump *dump);

// Asks the system about the thread. NULL, with a caveat, when there are too many.
struct dumped_thread *thread_dump_add(struct thread_dump *dump, const struct thread *record,
                                      VALUE value, os_tid tid);

// The rest read Ruby's memory. Without the GVL, the fault guard must be in force.

// Finds who holds the GVL and who waits for it.
void thread_dump_find_states(struct thread_dump *dump);

// Writes one thread, unless it has ended or is one of our own. False, with a caveat, when the text
// is full. With the GVL this allocates, and may call Ruby.
bool thread_dump_write(struct thread_dump *dump, size_t index);

// Differs between threads, and is NULL while the GVL is free. Needs no guard.
const void *thread_dump_gvl_holder(void);

#endif
