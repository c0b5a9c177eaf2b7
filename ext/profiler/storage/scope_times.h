// When each request or job began. A scope has no room for a time, so a log of moments and times is
// kept beside them, which is finest for the recent past. An age is at most 2% or 10 ms too long.
#ifndef PROFILER_STORAGE_SCOPE_TIMES_H
#define PROFILER_STORAGE_SCOPE_TIMES_H

#include "storage/scope.h"

// For the scope that was opened last. GVL held.
void scope_times_note(const struct scope *scope);

// When such a scope was opened, or 0 if that is days ago. Any thread.
uint64_t scope_times_opening(const struct scope *scope);

#endif
