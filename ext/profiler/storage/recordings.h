// The running recordings and the stack table that they share. Needs the sampler's lock.
#ifndef PROFILER_STORAGE_RECORDINGS_H
#define PROFILER_STORAGE_RECORDINGS_H

#include "os/ticks.h"
#include "storage/lock.h"
#include "storage/sample_table.h"

enum capture { CAPTURE_AUTO, CAPTURE_JOB, CAPTURE_SIGNAL };

#define ADAPTIVE_GAP UINT64_MAX

enum native { NATIVE_NONE, NATIVE_USER, NATIVE_KERNEL };

struct options {
    enum native native;
    uint64_t interval;
    uint64_t allocation_gap; // the mean between sampled allocations, or 0 for none
    VALUE events;            // true, false, or an Array of the kinds as Symbols
    size_t max_memory;
    int max_depth;
    enum tick_source ticks;
    enum capture capture;
    bool wall;
    bool follow;  // threads: :current
    bool request; // leaves out the waits of what is still there at its end
    bool inline_gc;
    bool timeline;
    bool heap;
    bool retainers;
};

static inline bool options_want_event(const struct options *options, VALUE kind)
{
    if (!RB_TYPE_P(options->events, T_ARRAY)) return RTEST(options->events);
    for (long index = 0; index < RARRAY_LEN(options->events); index++)
        if (RARRAY_AREF(options->events, index) == kind) return true;
    return false;
}

struct recording {
    struct options options;
    struct sample_table samples;
    VALUE self;
    VALUE scope;       // what it follows, or nil for every thread
    VALUE fiber;       // the one that started it, if it follows
    VALUE thread;      // the identity of that one's thread
    VALUE labels;      // a scope with the labels for every sample
    uint64_t began_at; // in this process; no flush moves it
    uint64_t sample_credit;
    struct vec kept;    // objects of its live heap that it keeps alive; needs only the GVL
    uint64_t kept_room; // the bytes that it will still keep
    size_t objects_when_pruned;
    uint64_t least_live_weight; // a sampled object that stands for fewer is followed only by chance
    bool skips_interned;        // they are in its live heap, but not among its allocations
    bool running;
    struct recording *next;           // in its list
    struct recording *next_recipient; // among those that get the sample being taken
};

// What the running recordings ask of the sampler, taken together.
struct demands {
    uint64_t interval;        // for every thread; 0 when only followed fibers are recorded
    uint64_t finest_interval; // for any thread; 0 when nothing is recorded
    enum tick_source ticks;
    enum capture capture;
    enum native native;
    uint64_t allocation_gap;
    bool timeline;
    bool allocations;
    bool adapts;
    bool events;
    bool heap;
};

struct recordings {      // NOLINT(clang-analyzer-optin.performance.Padding): laid out by cache line
    _Atomic bool active; // needs no lock
    bool shut_down;
    struct recording *everywhere;
    struct recording *following;
    struct demands demands;
    _Alignas(
        CACHE_LINE) struct stack_table stacks; // written at each sample, and the above only read
    uint32_t generation; // goes up whenever the stack table's ids change their meaning
};

extern struct recordings recordings;

void recordings_init(void);
void recordings_mark(void);
void recordings_add(struct recording *recording, uint64_t now);
void recordings_remove(struct recording *recording);

// The running recordings in turn, starting from NULL.
struct recording *recordings_next(const struct recording *previous);

// Those that record a fiber with this chain of scopes, linked by `next_recipient`.
struct recording *recordings_recipients(VALUE chain);

bool recording_covers(const struct recording *recording, VALUE chain);

void recordings_warn(enum warning warning);

// Gives the caller the recording's sample table, with a stack table of its own. Unless `keep`, the
// recording starts a new sample table. False, with nothing changed, when memory runs out.
bool recordings_hand_over(struct recording *recording, bool keep, uint64_t now,
                          struct sample_table *samples, struct stack_table *stacks);

// Nothing asks for samples from now on, though recordings can still be stopped.
void recordings_shut_down(void);

// Empties every sample table.
void recordings_clear(uint64_t now);

// Rebuilds the stack table with only what the sample tables still use. Uses malloc.
void recordings_rebuild(void);

// Does so if enough of it may be waste.
void recordings_tidy(void);

// Notes that a sampled scope has closed, and may now be equal to others. True when enough have for
// a rebuild to be worth it. The GVL is lock enough.
bool recordings_scope_closed(void);

#endif
