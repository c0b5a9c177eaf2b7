// An allocator that never calls malloc, for tables that grow inside a signal handler. It is not
// thread-safe or re-entrant: all its users share one lock.
#ifndef PROFILER_OS_PAGES_H
#define PROFILER_OS_PAGES_H

#include <stddef.h>
#include <stdint.h>

// An `allocator` of core/vec.h.
void *pages_allocator(void *block, size_t old_size, size_t new_size);

// The bytes of this process that are in physical memory, or 0 where that is not known. Any thread.
uint64_t os_resident_bytes(void);

#endif
