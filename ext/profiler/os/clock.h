// Clocks in nanoseconds, and the kernel's name for a thread. Callable from a signal handler.
#ifndef PROFILER_OS_CLOCK_H
#define PROFILER_OS_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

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

static inline uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// a - b, or 0 when b is the larger.
static inline uint64_t beyond(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

#endif
