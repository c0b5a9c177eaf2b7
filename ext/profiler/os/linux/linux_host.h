#ifndef PROFILER_OS_LINUX_LINUX_HOST_H
#define PROFILER_OS_LINUX_LINUX_HOST_H

#include <time.h>

#include "os/system.h"

// The kernel's encoding of a thread's scheduler clock. Unlike pthread_getcpuclockid it needs no
// pthread_t, and is harmless for a thread that has gone.
static inline clockid_t linux_cpu_clock(os_tid tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

// Takes a line of /proc/self/maps.
void linux_add_mapping(struct jit_search *search, const char *line);

#endif
