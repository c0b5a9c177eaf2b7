// A snapshot of the whole heap, which needs no recording. GVL held; calls Ruby, and may raise.
#ifndef PROFILER_SESSION_HEAP_SNAPSHOT_H
#define PROFILER_SESSION_HEAP_SNAPSHOT_H

#include "heap/heap_walk.h"

struct heap_snapshot {
    enum walk_status status;
    uint64_t pause; // nanoseconds
};

// Fills a new profile.
struct heap_snapshot heap_snapshot_take(struct profile *profile);

#endif
