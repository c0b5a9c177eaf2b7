// What the shared parts of os/ need from the folders below it. Nothing above os/ includes this.
//
//   linux/   the back end with Linux's own timers and calls
//   posix/   the portable back end, which uses only what both POSIX and macOS have
//   darwin/  what POSIX has no call for, on macOS; linux/linux_host.c is the same for Linux
#ifndef PROFILER_OS_SYSTEM_H
#define PROFILER_OS_SYSTEM_H

#include <signal.h>
#include <stddef.h>

#include "os/thread.h"

struct jit_search;

// From the back end.

// Resizes an anonymous mapping, which may move. NULL on failure, with the old one as it was.
void *system_remap(void *block, size_t old_size, size_t new_size);

// Whether one of the kernel's timers sent this signal for us.
bool system_sent_tick(const siginfo_t *info);

// False for a SIGSEGV or SIGBUS that is known to have been sent, rather than caused.
bool system_caused_fault(const siginfo_t *info);

// Calls `run` in a new process with this one's memory, and waits for it. False where there is none.
bool system_run_in_shared_memory(int (*run)(void *), void *argument);

// From the host.

// Whether a running thread's CPU clock, as another thread reads it, can stand still for a while.
extern const bool SYSTEM_CPU_CLOCK_LAGS;

// Signals a thread that has run none of our code yet, where that is safe.
bool system_signal_unknown_thread(os_tid tid, int signal);

// Gives each mapping of the process to jit_search_add, in order of address.
void system_list_mappings(struct jit_search *search);

#endif
