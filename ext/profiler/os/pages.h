// An allocator that never calls malloc, for tables that grow inside a signal handler. It is not
// thread-safe or re-entrant: all its users share one lock.
#ifndef PROFILER_OS_PAGES_H
#define PROFILER_OS_PAGES_H

#include <stddef.h>
#include <stdint.h>

// An `allocator` of core/vec.h.
void *pages_allocator(void *block, size_t old_size, size_t new_size);

// The bytes of this process that are in physical memory. Either is 0 where it is not known.
struct resident {
    uint64_t all;
    uint64_t files; // the part that is mapped from files, such as the code of libraries
};

// Any thread, and signal handlers.
struct resident os_resident(void);

#endif
