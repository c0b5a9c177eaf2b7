// An allocator that never calls malloc, for tables that grow inside a signal handler. It is not
// thread-safe or re-entrant: all its users share one lock.
#ifndef PROFILER_OS_PAGES_H
#define PROFILER_OS_PAGES_H

#include <stddef.h>

// An `allocator` of core/vec.h.
void *pages_allocator(void *block, size_t old_size, size_t new_size);

#endif
