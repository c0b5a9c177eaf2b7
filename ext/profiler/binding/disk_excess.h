// Which files of a folder are over its limits. Calls nothing of Ruby's, so it needs no GVL.
#ifndef PROFILER_BINDING_DISK_EXCESS_H
#define PROFILER_BINDING_DISK_EXCESS_H

#include "core/vec.h"

struct disk_limits {
    const char *glob; // of the files that count, whose names sort oldest first
    int64_t bytes;
    double since; // seconds since 1970
};

// Appends to `names`, each with a NUL, the oldest files that must go, which is never the newest,
// and every hidden temporary file. `*count` is how many files stay. Returns an errno, or 0.
int disk_excess(const char *folder, const struct disk_limits *limits, struct vec *names,
                uint32_t *count);

#endif
