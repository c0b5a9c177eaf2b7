// What one recording has gathered since its last flush: totals by stack and context, and their
// timeline. Needs the sampler's lock, unless the book is a snapshot's own.
#ifndef PROFILER_STORAGE_SAMPLE_TABLE_H
#define PROFILER_STORAGE_SAMPLE_TABLE_H

#include "storage/stack_table_copy.h"

enum measure {
    SAMPLES,
    CPU,
    WALL,
    ALLOC_OBJECTS,
    ALLOC_SPACE,
    INUSE_OBJECTS,
    INUSE_SPACE,
    MEASURES
};

struct entry {
    uint32_t stack;
    uint32_t context;
    uint64_t values[MEASURES];
};

// A stretch of an entry's time, on the monotonic clock.
struct stretch {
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
struct tally {
    uint64_t skipped_ticks;
    uint64_t abandoned_walks;
    uint64_t native_fallbacks;
    uint64_t cost;
};

struct book {
    struct table entries;
    struct vec timeline;
    struct vec objects; // these alone outlast a flush
    struct tally tally;
    uint64_t wall[STATES];
    uint64_t allocation_samples;
    uint64_t dropped;
    uint64_t timeline_dropped;
    uint64_t started_at;   // monotonic
    size_t store_used;     // its share of the store
    unsigned tick_sources; // a bit for each enum tick_source that gave a sample
    unsigned captures;     // likewise for enum capture
    unsigned troubles;     // enum trouble
};

// What went wrong without stopping the recording, for its profile to say.
enum trouble {
    TROUBLE_NO_TIMER = 1 << 0,
    TROUBLE_SIGNAL_TAKEN = 1 << 1,
    TROUBLE_TOO_MANY_FIBERS = 1 << 2,
    TROUBLE_OUT_OF_MEMORY = 1 << 3,
    TROUBLE_ALLOCATIONS_LOST = 1 << 4,
    TROUBLE_RACTOR_STARTED = 1 << 5,
    TROUBLE_NO_KERNEL_TAP = 1 << 6,
    TROUBLE_PAUSES_UNTIMED = 1 << 7,
};

void book_init(struct book *book, allocator allocate, uint64_t now);
void book_free(struct book *book);

// What counts against max_memory.
size_t book_used(const struct book *book);

// Adds to an entry, making it if `may_grow`, and returns its id or else 0.
uint32_t book_add(struct book *book, uint32_t stack, uint32_t context, const uint64_t *values,
                  bool may_grow);

// False when the timeline would take more than `room` bytes.
bool book_add_stretch(struct book *book, uint32_t entry, uint64_t start, uint64_t length,
                      size_t room);

// Fills `to`, which is new, with the same entries in terms of the copy's store. Uses malloc.
bool book_copy(struct book *to, const struct book *from, struct store_copy *copy);
bool book_copy_objects(struct book *to, const struct book *from, struct store_copy *copy);

// Empties all but the objects.
void book_turn_page(struct book *book, uint64_t now);

#endif
