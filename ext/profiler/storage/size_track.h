// The size of the process over the time of a timeline. A full track is thinned, so it is bounded.
// Callable from anywhere that its allocator is.
#ifndef PROFILER_STORAGE_SIZE_TRACK_H
#define PROFILER_STORAGE_SIZE_TRACK_H

#include "core/vec.h"
#include "os/clock.h"

#define SIZE_TRACK_LEAST_STEP (10 * MILLISECOND)

struct size_reading {
    uint64_t at; // monotonic
    uint64_t resident;
    uint64_t heap;
};

struct size_track {
    struct vec readings;
    uint64_t step;
    uint64_t due_at;
};

void size_track_init(struct size_track *track, allocator allocate);
void size_track_free(struct size_track *track);

// Without memory, the reading is lost.
void size_track_add(struct size_track *track, struct size_reading reading);

// Fills a new track.
bool size_track_copy(struct size_track *to, const struct size_track *from);

#endif
