// Turns a snapshot's stacks into a profile's, as its own options ask: the stack table may hold more
// than that, for the sake of other recordings. GVL held; allocates and calls Ruby.
#ifndef PROFILER_SYMBOLIZE_STACK_NAMES_H
#define PROFILER_SYMBOLIZE_STACK_NAMES_H

#include "core/profile.h"
#include "storage/recordings.h"

struct stack_names {
    const struct stack_table *stacks;
    const struct options *options;
    struct profile *profile;
    uint32_t *named;           // the profile's stack by node, or 0 until it is named
    struct node_depth *depths; // by node, or NULL when no stack is cut short
    uint32_t *functions;       // by the stack table's object
    struct vec path;
    struct table places;
    bool knows_collector;
};

// Free it even when this fails.
bool stack_names_init(struct stack_names *names, const struct stack_table *stacks,
                      const struct options *options, struct profile *profile);
void stack_names_free(struct stack_names *names);

// Looks up every native frame, without the GVL. Comes before the first stack_names_get.
void stack_names_resolve_native(struct stack_names *names);

uint32_t stack_names_get(struct stack_names *names, uint32_t stack, bool *truncated);

// Needs no GVL.
uint32_t stack_names_push_mark(struct profile *profile, uint32_t parent, enum mark mark);

#endif
