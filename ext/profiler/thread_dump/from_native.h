// Thread dumps that a native thread takes, whoever holds the GVL. No thread is signalled or
// stopped.
#ifndef PROFILER_THREAD_DUMP_FROM_NATIVE_H
#define PROFILER_THREAD_DUMP_FROM_NATIVE_H

#include "thread_dump/thread_dump.h"

// From a C method with the GVL, in the main Ractor, and again in the child of a fork. Calls Ruby.
void dump_prepare_native(void);

// Of one thread, or of all for NULL. For thread_dump_free; NULL when memory runs out.
struct thread_dump *dump_from_native(const struct thread *only);

// Calls `step` with 0, 1 and so on while it returns true, where a fault can be caught. What kept
// that from finishing goes into `text` as a caveat.
void dump_read_from_native(struct dump_text *text, bool (*step)(void *argument, size_t index),
                           void *argument);

// False when the sampler's lock stays taken, as by a thread that is stopped.
bool dump_lock_sampler(void);

#endif
