// Abandons a read-only computation that faults. Any other fault reaches the handler that was there
// before, unchanged.
#ifndef PROFILER_OS_FAULT_GUARD_H
#define PROFILER_OS_FAULT_GUARD_H

#include <stdbool.h>

// Once only, however often it is called: a handler that replaced ours may be forwarding to it.
void fault_guard_install(void);

// False once someone else has taken SIGSEGV. Callable from a signal handler.
bool fault_guard_is_installed(void);

// False when `work` faulted, so it must take no lock. Callable from a signal handler.
bool fault_guard_run(void (*work)(void *), void *argument);

// For a thread of os_start_thread, which has the fault signals blocked with all the others.
void fault_guard_admit_faults(bool admit);

enum { ISOLATION_SECONDS = 2 };
enum isolation { ISOLATION_DONE, ISOLATION_FAILED, ISOLATION_UNAVAILABLE };

// Runs `work` in a short-lived process that shares this one's memory but not its signal handlers,
// while the calling thread waits. There fault_guard_run holds whoever has SIGSEGV here, and any
// other crash, or taking ISOLATION_SECONDS, ends only that process. For a thread of
// os_start_thread.
enum isolation fault_guard_run_isolated(void (*work)(void *), void *argument);

#endif
