// One sample on its way to every recording that wants it. Needs the sampler's lock from
// sample_begin on; safe in a signal handler.
#ifndef PROFILER_STORAGE_SAMPLE_H
#define PROFILER_STORAGE_SAMPLE_H

#include "storage/recordings.h"

// Where a sample was taken. The stack means nothing once the stack table's generation has moved on,
// so all zeros is no site.
struct site {
    struct origin origin;
    uint32_t stack;
    uint32_t generation;
};

struct sample {
    struct recording *recipients;
    VALUE identity;
    VALUE chain;
    uint64_t period; // the finest interval among them
    size_t stacks_used;
    struct native_frames *natives; // NULL unless some recording wants them

    // What any recipient asks for.
    int max_depth;
    bool wall;
    bool timeline;
    bool inline_gc;
    bool allocations;
    bool heap;
};

struct charge {
    enum state state;
    uint64_t samples;
    uint64_t wall;
    uint64_t cpu;
    uint64_t end; // when that stretch of wall time ended
    VALUE holder; // of the GVL, or 0
    VALUE holder_scope;
    bool followers_only;
};

// False when nothing records a fiber with this chain of scopes.
bool sample_begin(struct sample *sample, VALUE identity, VALUE chain);

// This stack, under the sample's present scopes.
struct site sample_site(const struct sample *sample, uint32_t stack);

// The site, with a frame of ours on top.
struct site site_marked(struct site site, enum mark mark);

// Counts what the sample has added to the stack table against the recipients' max_memory.
void sample_share_growth(struct sample *sample);

// A stack and a context, ready for each recipient.
struct entry_key {
    uint32_t stack;
    uint32_t context_id;
    const struct context *context;
};

struct entry_key sample_key(struct sample *sample, uint32_t stack, const struct context *context);

// Returns the entry that took the values, which is `(dropped)` if there was no room for their own.
uint32_t sample_add(struct recording *recording, const struct entry_key *key,
                    const uint64_t *values);

void sample_add_to_timeline(struct recording *recording, uint32_t entry, uint64_t length,
                            uint64_t end);

// Adds time to every recipient.
void sample_charge(struct sample *sample, struct site site, struct charge charge);

void sample_warn(struct sample *sample, enum warning warning);

// Passes on how the sampling went. `capture` is how a tick's stack was read, if one was.
void sample_count(struct sample *sample, struct counters counters, enum tick_source source,
                  enum capture capture);

#endif
