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

#endif
