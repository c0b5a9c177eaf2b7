// What one recording has gathered since its last flush: totals by stack and context, and their
// timeline. Needs the sampler's lock, unless the sample table is a snapshot's own.
#ifndef PROFILER_STORAGE_SAMPLE_TABLE_H
#define PROFILER_STORAGE_SAMPLE_TABLE_H

#include "storage/event_names.h"
#include "storage/size_track.h"
#include "storage/stack_table_copy.h"

enum measure {
    SAMPLES,
    CPU,
    WALL,
    ALLOC_OBJECTS,
    ALLOC_SPACE,
    INUSE_OBJECTS,
    INUSE_SPACE,
    EVENT_COUNT,
    EVENT_TIME,
    MEASURES
};

struct entry {
    uint32_t stack;
    uint32_t context;
    uint64_t values[MEASURES];
};

// How uncertain an entry's memory is, for each measure from ALLOC_OBJECTS to INUSE_SPACE.
struct variances {
    double of[INUSE_SPACE - ALLOC_OBJECTS + 1];
};

// A stretch of an entry's time, on the monotonic clock.
struct timeline_event {
    uint64_t start;
    uint32_t microseconds;
    uint32_t entry;
};

// A sampled object that may still be alive. See hooks/live_heap.h.
struct live_object {
    uint64_t key;    // its place among the held objects, and then its weak reference
    uint64_t weight; // 0 once it is dead
    uint64_t size;   // 0 until a full GC has spared it
    uint32_t stack;
    uint32_t context;
    size_t released_at; // the count of full GCs begun by then, plus 1; 0 while it is held
};

// What one costs, mostly in Ruby's tables of weak references.
enum { LIVE_OBJECT_COST = 512 };

// How the sampling went.
struct counters {
    uint64_t skipped_ticks;
    uint64_t abandoned_walks;
    uint64_t native_fallbacks;
    uint64_t cost;
};

static inline void counters_add(struct counters *sum, struct counters more)
{
    sum->skipped_ticks += more.skipped_ticks;
    sum->abandoned_walks += more.abandoned_walks;
    sum->native_fallbacks += more.native_fallbacks;
    sum->cost += more.cost;
}

struct sample_table {
    struct table entries;
    struct vec variances; // by entry id, as far as the last that has any
    struct vec timeline;
    struct vec objects; // these alone outlast a flush
    struct size_track sizes;
    struct event_names event_names;
    struct counters counters;
    uint64_t wall[STATES];
    uint64_t allocation_samples;
    uint64_t dropped;
    uint64_t timeline_dropped;
    uint64_t started_at;   // monotonic
    size_t stacks_used;    // its share of the stack table
    unsigned tick_sources; // a bit for each enum tick_source that gave a sample
    unsigned captures;     // likewise for enum capture
    unsigned warnings;     // enum warning
};

// What went wrong without stopping the recording, for its profile to say.
enum warning {
    WARNING_NO_TIMER = 1 << 0,
    WARNING_SIGNAL_TAKEN = 1 << 1,
    WARNING_TOO_MANY_FIBERS = 1 << 2,
    WARNING_OUT_OF_MEMORY = 1 << 3,
    WARNING_ALLOCATIONS_LOST = 1 << 4,
    WARNING_RACTOR_STARTED = 1 << 5,
    WARNING_NO_KERNEL_SAMPLER = 1 << 6,
    WARNING_PAUSES_UNTIMED = 1 << 7,
    WARNING_TICKS_LOST = 1 << 8,
    WARNING_COARSE_CPU_CLOCK = 1 << 9,
    WARNING_NO_RETAINERS = 1 << 10,
};

void sample_table_init(struct sample_table *samples, allocator allocate, uint64_t now);
void sample_table_free(struct sample_table *samples);

// What counts against max_memory.
size_t sample_table_used(const struct sample_table *samples);

// Adds to an entry, making it if `may_grow`, and returns its id or else 0.
uint32_t sample_table_add(struct sample_table *samples, uint32_t stack, uint32_t context,
                          const uint64_t *values, bool may_grow);

// Horvitz and Thompson's estimate, for objects that are each sampled with a chance of 1 in
// `weight`. Our gaps are more even than that, so it errs on the high side.
static inline double sampling_variance(uint64_t weight, uint64_t size)
{
    return (double)weight * (double)(weight - 1) * (double)size * (double)size;
}

// Notes the doubt that comes with one object of this size that stands for `weight`. `objects` is
// ALLOC_OBJECTS or INUSE_OBJECTS, and the entry may be 0.
void sample_table_add_variance(struct sample_table *samples, uint32_t entry, enum measure objects,
                               uint64_t weight, uint64_t size);
double sample_table_variance(const struct sample_table *samples, uint32_t entry,
                             enum measure measure);

// Zeroes every entry's INUSE measures.
void sample_table_clear_inuse(struct sample_table *samples);

// False when the timeline would take more than `room` bytes.
bool sample_table_add_event(struct sample_table *samples, uint32_t entry, uint64_t start,
                            uint64_t length, size_t room);

// Fills `to`, which is new, with the same entries in terms of the copy's stack table. Uses malloc.
bool sample_table_copy(struct sample_table *to, const struct sample_table *from,
                       struct stack_table_copy *copy);
bool sample_table_copy_objects(struct sample_table *to, const struct sample_table *from,
                               struct stack_table_copy *copy);

// Empties all but the objects.
void sample_table_restart(struct sample_table *samples, uint64_t now);

#endif
