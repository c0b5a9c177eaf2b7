// Descriptors of perf events on a thread's task clock. One caller at a time; none calls malloc.
#ifndef PROFILER_OS_LINUX_PERF_H
#define PROFILER_OS_LINUX_PERF_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct perf_event {
    int fd;
    uint64_t id; // 0 while closed
    uint64_t period;
};

// Opens a disabled task clock with the sampling fields of `attributes`. Sets errno on failure,
// which includes having used up our share of the process's descriptors.
bool perf_open(struct perf_event *event, pid_t tid, struct perf_event_attr attributes);

// Starts it with this period, or stops it for 0. False when the program has closed the descriptor.
bool perf_set_period(struct perf_event *event, uint64_t period);

void perf_close(struct perf_event *event);

// Even a stopped event slows its thread's context switches. But once none is open, opening the next
// takes milliseconds.
void perf_close_unless_last(struct perf_event *event);

#endif
