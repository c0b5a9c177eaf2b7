// Thread dumps that a Ruby thread takes. GVL held, in the main Ractor; these call Ruby.
#ifndef PROFILER_THREAD_DUMP_WITH_GVL_H
#define PROFILER_THREAD_DUMP_WITH_GVL_H

#include "thread_dump/thread_dump.h"

// Gives `use` an empty dump, and returns what it does.
VALUE dump_with_gvl(VALUE (*use)(struct thread_dump *, VALUE argument), VALUE argument);

// Adds these Threads and their states, which leaves only the writing.
void dump_add_threads(struct thread_dump *dump, VALUE threads);
void dump_write_threads(struct thread_dump *dump);

#endif
