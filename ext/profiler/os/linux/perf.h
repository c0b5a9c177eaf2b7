// Descriptors of perf events on a thread's task clock. One caller at a time; none calls malloc.
#ifndef PROFILER_OS_LINUX_PERF_H
#define PROFILER_OS_LINUX_PERF_H

#include "os/thread.h"
#include "os/ticks.h"

// From linux/perf_event.h. A build without that header can open no event.
struct perf_event_attr;

// Opens a disabled task clock with the sampling fields of `attributes`. Sets errno on failure,
// which includes having used up our share of the process's descriptors.
bool perf_open(struct counter *event, os_tid tid, struct perf_event_attr *attributes);

// Likewise, for one that counts only time in user mode.
bool perf_open_for_user(struct counter *event, os_tid tid);

// Starts it with this period, or stops it for 0. False when the program has closed the descriptor.
bool perf_set_period(struct counter *event, uint64_t period);

void perf_close(struct counter *event);

// Even a stopped event slows its thread's context switches. But once none is open, opening the next
// takes milliseconds.
void perf_close_unless_last(struct counter *event);

#endif
