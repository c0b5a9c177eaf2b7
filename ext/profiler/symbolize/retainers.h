// What holds each of a recording's live objects. GVL held, and not the lock.
#ifndef PROFILER_SYMBOLIZE_RETAINERS_H
#define PROFILER_SYMBOLIZE_RETAINERS_H

#include "heap/heap_walk.h"
#include "storage/recordings.h"

// All zeros has none.
struct retainers {
    struct heap_walk walk;
    struct table paths; // by a live object's key
    bool found;
};

// Comes after a survey of the live heap. A failure is one of the recording's warnings. Calls Ruby.
void retainers_find(struct retainers *retainers, struct recording *recording);
void retainers_free(struct retainers *retainers);

// The label set with that object's `retainer` added.
uint32_t retainers_label(const struct retainers *retainers, uint64_t key, struct profile *profile,
                         uint32_t label_set);

#endif
