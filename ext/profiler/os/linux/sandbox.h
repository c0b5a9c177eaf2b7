// Whether a system call is safe to make. A seccomp filter can kill the process for one, and cannot
// be read, so under a filter a short-lived child makes the call first.
#ifndef PROFILER_OS_LINUX_SANDBOX_H
#define PROFILER_OS_LINUX_SANDBOX_H

#include <stdbool.h>

enum sandbox_call { SANDBOX_PERF, SANDBOX_TIMERS, SANDBOX_CALLS };

// Sets errno if not. One caller at a time; safe in a signal handler.
bool sandbox_allows(enum sandbox_call call);

#endif
