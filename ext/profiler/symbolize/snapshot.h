// A recording's samples, cut off from the sampler, and their way to a profile. GVL held.
#ifndef PROFILER_SYMBOLIZE_SNAPSHOT_H
#define PROFILER_SYMBOLIZE_SNAPSHOT_H

#include "core/profile.h"
#include "symbolize/retainers.h"

// All zeros is an empty snapshot.
struct snapshot {
    struct options options;
    struct sample_table samples;
    struct stack_table stacks;
    struct retainers retainers;
    VALUE labels;
    uint64_t ended_at;
    uint64_t ended_unix;
    bool taken;
    bool whole; // false when memory ran out
};

// What only naming can count.
struct naming_counts {
    uint64_t samples;
    uint64_t truncated;
    uint64_t cpu_samples;
    uint64_t cpu;
    uint64_t unsampled; // the part of that in `(not sampled)`
};

// Needs the sampler's lock, and malloc.
void snapshot_take(struct snapshot *snapshot, struct recording *recording, bool keep, uint64_t now);

void snapshot_mark(const struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

// Gives a new profile its columns, period and times. Needs no GVL.
void snapshot_describe(const struct snapshot *snapshot, struct profile *profile);

// Names each distinct frame once, and fills a new profile, which says if memory ran out. Calls
// Ruby, and lets other threads run.
void snapshot_name(const struct snapshot *snapshot, struct profile *profile,
                   struct naming_counts *counts);

#endif
