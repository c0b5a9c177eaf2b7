// Clocks in nanoseconds, and the kernel's name for a thread. Callable from a signal handler.
#ifndef PROFILER_OS_CLOCK_H
#define PROFILER_OS_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "core/numbers.h"

// In glibc's default model, a thread's first use of a dlopened variable calls malloc.
#ifdef __GLIBC__
#define SIGNAL_SAFE_TLS _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define SIGNAL_SAFE_TLS _Thread_local
#endif

uint64_t clock_now(void);
uint64_t clock_unix(void);

// 0 once the thread has gone.
uint64_t clock_cpu(pid_t tid);
clockid_t clock_cpu_id(pid_t tid);

// The part of that in user mode, no finer than the kernel's tick. 0 where it is not known.
uint64_t clock_user_cpu(pid_t tid);

// How long the calling thread has been ready to run with no CPU to run on. 0 where that is not
// known. Costs some microseconds.
uint64_t clock_cpu_wait(void);

// Whether the CPU clock moves in steps, as under gVisor. Spins for up to 50 microseconds.
bool clock_cpu_is_coarse(void);

pid_t os_thread_id(void);

// For the child of a fork, whose one thread has a new id.
void os_forget_thread_id(void);

// Starts a detached thread that takes none of the program's signals. Not for signal handlers.
bool os_start_thread(void *(*run)(void *unused));

// True when the thread waits in the kernel, rather than runs or waits for a CPU.
bool os_thread_sleeps(pid_t tid);

static inline struct timespec clock_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

static inline uint64_t clock_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

#endif
