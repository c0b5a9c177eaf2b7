// What the process's malloc says of itself. Any thread, but not for signal handlers.
#ifndef PROFILER_NATIVE_MALLOC_TOTALS_H
#define PROFILER_NATIVE_MALLOC_TOTALS_H

#include <stdbool.h>
#include <stdint.h>

struct malloc_totals {
    const char *name;
    uint64_t used; // bytes handed out and not yet freed
    uint64_t free; // the rest of what it holds, which need not all be resident
};

// False unless it is jemalloc, or that of glibc 2.33 or later. glibc visits every free chunk.
bool malloc_totals_read(struct malloc_totals *totals);

#endif
