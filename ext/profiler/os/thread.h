// The system's threads. Callable from a signal handler unless noted.
#ifndef PROFILER_OS_THREAD_H
#define PROFILER_OS_THREAD_H

#include <stdbool.h>
#include <stdint.h>

// In glibc's default model, a thread's first use of a dlopened variable calls malloc. On macOS it
// always does, so there only a thread that has used one may be sent a tick.
#ifdef __GLIBC__
#define SIGNAL_SAFE_TLS _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define SIGNAL_SAFE_TLS _Thread_local
#endif

// The number that Ruby's Thread#native_thread_id gives. 0 is no thread.
#ifdef __APPLE__
typedef int64_t os_tid;
#else
typedef int32_t os_tid;
#endif

os_tid os_thread_id(void);

// The thread that the process began with, or that forked it. 0 where that is not known.
os_tid os_main_thread_id(void);

// For the child of a fork, whose one thread has a new id.
void os_forget_thread_id(void);

// True when the thread waits in the kernel, rather than runs or waits for a CPU. Not for signal
// handlers.
bool os_thread_sleeps(os_tid tid);

// Starts a detached thread that takes none of the program's signals. Not for signal handlers.
bool os_start_thread(void *(*run)(void *unused));

#endif
