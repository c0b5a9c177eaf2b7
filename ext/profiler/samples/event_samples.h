// Counts and times events, by the stack where each began. An event's row is keyed by its name and
// the scopes around it, so a repeated one takes no more memory. Needs the sampler's lock, and the
// GVL.
#ifndef PROFILER_SAMPLES_EVENT_SAMPLES_H
#define PROFILER_SAMPLES_EVENT_SAMPLES_H

#include "threads/thread_list.h"

struct open_event {
    VALUE kind;
    VALUE name; // an interned String, or nil for one that is not to be counted
    uint64_t name_hash;
    uint64_t most_names;
    uint32_t flags;
    uint32_t depth; // in frames, or 0 if that is not known
    uint64_t began_at;
    uint64_t duration;
    VALUE identity; // 0 unless it has begun
    struct site site;

    // For when the stack table is rebuilt before the end. Without them, the event must end where it
    // began.
    struct vec *frames; // of struct previous_frame
};

// Whether a recording of a fiber with this chain wants the kind.
bool event_samples_wanted(VALUE kind, VALUE chain);

// Notes where the calling thread is. False when no recording has room for the event's name. Uses
// malloc.
bool event_samples_begin(struct open_event *event, struct thread *thread, VALUE chain);

// Gives the event to the recordings that have run since it began. `thread` is the caller, or NULL.
void event_samples_end(struct open_event *event, struct thread *thread, uint64_t now);

#endif
