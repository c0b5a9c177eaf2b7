// Clocks in nanoseconds. Callable from a signal handler.
#ifndef PROFILER_OS_CLOCK_H
#define PROFILER_OS_CLOCK_H

#include <time.h>

#include "core/numbers.h"
#include "os/thread.h"

uint64_t clock_now(void);
uint64_t clock_unix(void);

// 0 once the thread has gone.
uint64_t clock_cpu(os_tid tid);

struct cpu_modes {
    uint64_t user, kernel;
};

// A thread's CPU time as the kernel's tick has counted it. On a busy machine that can be a small
// part of it, since a thread that reads its CPU clock loses its turn between two ticks. 0 where it
// is not known.
struct cpu_modes clock_cpu_modes(os_tid tid);

// How long the calling thread has been ready to run with no CPU to run on. 0 where that is not
// known. Costs some microseconds.
uint64_t clock_cpu_wait(void);

// Whether the CPU clock moves in steps, as under gVisor. Spins for up to 50 microseconds.
bool clock_cpu_is_coarse(void);

static inline struct timespec clock_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

static inline uint64_t clock_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

// 0 on failure.
static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? clock_nanoseconds(time) : 0;
}

#endif
