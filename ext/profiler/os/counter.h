#ifndef PROFILER_OS_COUNTER_H
#define PROFILER_OS_COUNTER_H

#include <stdint.h>

// A descriptor on which the kernel counts a thread's CPU time. Only the back end looks inside.
struct counter {
    int fd;
    uint64_t id; // 0 while closed
    uint64_t period;
};

#endif
