// The lines that are logged for a request or job that has passed its deadline. Any thread.
#ifndef PROFILER_WATCHDOG_STUCK_REPORT_H
#define PROFILER_WATCHDOG_STUCK_REPORT_H

#include "core/blobs.h"
#include "thread_dump/dump_text.h"
#include "watchdog/deadline.h"

// From a dump of its thread alone, in whose free room the lines are kept. An `endpoint` of NULL
// takes the label's.
struct blob stuck_report(struct dump_text *text, const struct deadline *deadline,
                         const char *endpoint);

#endif
