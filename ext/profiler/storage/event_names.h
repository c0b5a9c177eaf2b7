// The kinds and names of event that one recording has seen since its last flush, which is how their
// number is bounded. It keeps no Ruby object alive. Needs the sampler's lock.
#ifndef PROFILER_STORAGE_EVENT_NAMES_H
#define PROFILER_STORAGE_EVENT_NAMES_H

#include "core/table.h"
#include "vm/vm.h"

#define EVENT_OTHER_NAME "(other)"

struct event_kind {
    VALUE kind;
    uint64_t names;
    uint64_t count;
    uint64_t time; // of those that were not inside another of the kind
};

struct event_names {
    struct table kinds;
    struct table hashes;
};

void event_names_init(struct event_names *names, allocator allocate);
void event_names_free(struct event_names *names);
bool event_names_copy(struct event_names *to, const struct event_names *from);
size_t event_names_used(const struct event_names *names);

// False for a new name when the kind has `limit` already. `hash` is of the kind and the name.
bool event_names_admit(struct event_names *names, VALUE kind, uint64_t hash, uint64_t limit);

void event_names_count(struct event_names *names, VALUE kind, uint64_t time);
struct event_kind event_names_totals(const struct event_names *names, VALUE kind);

#endif
