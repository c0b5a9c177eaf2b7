// A finished profile: plain data that refers to no Ruby object. Uses malloc; one writer at a time.
//
// Every part is interned and known by a dense id from 1, where 0 means none: the empty string, the
// empty stack, no labels. Once memory has run out `failed` is set and the builders may return 0, so
// a caller builds everything and checks once.
#ifndef PROFILER_CORE_PROFILE_H
#define PROFILER_CORE_PROFILE_H

#include "core/blobs.h"

// What one column of values measures, as string ids: "wall" in "nanoseconds".
struct value_type {
    uint32_t name;
    uint32_t unit;
};

// A loaded binary. Ruby frames have none.
struct mapping {
    uint64_t start;
    uint64_t limit;
    uint64_t file_offset;
    uint32_t file;
    uint32_t build_id;
};

struct function {
    uint32_t name;
    uint32_t file;
    int64_t start_line;
};

struct frame {
    uint32_t function; // 0 for an address that has no name
    uint32_t line;
    uint32_t mapping;
    uint32_t inlined; // 1 when it shares a pprof location with its caller, as the JIT mark does
    uint64_t address;
};

// A node of the trie. A parent's id is always lower than its children's.
struct stack {
    uint32_t parent;
    uint32_t frame;
};

// Has either `text`, or `number` and `unit`.
struct label {
    uint32_t key;
    uint32_t text;
    int64_t number;
    uint64_t unit;
};

struct row {
    uint32_t stack;
    uint32_t labels;
    int64_t values[];
};

// One stretch of a row's time, in microseconds from the profile's start.
struct event {
    int64_t start;
    uint32_t length;
    uint32_t row;
};

struct profile {
    struct blobs strings;
    struct blobs label_sets; // arrays of struct label, sorted by key id
    struct table mappings;
    struct table functions;
    struct table frames;
    struct table stacks;
    struct table rows;
    struct vec columns;   // struct value_type
    struct vec timeline;  // struct event, in any order
    struct vec comments;  // string ids
    struct vec variances; // a float for each column of each row, as far as the last estimate
    struct value_type period_type;
    int64_t period;
    int64_t time_nanos;
    int64_t duration_nanos;
    uint32_t default_type; // string id of a column's name
    bool failed;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);
size_t profile_bytes(const struct profile *profile);

uint32_t profile_string(struct profile *profile, const char *bytes, size_t length);
uint32_t profile_cstring(struct profile *profile, const char *text);

// All columns come before the first row.
void profile_add_column(struct profile *profile, struct value_type type);
void profile_add_comment(struct profile *profile, uint32_t text);

uint32_t profile_mapping(struct profile *profile, struct mapping mapping);
uint32_t profile_function(struct profile *profile, struct function function);
uint32_t profile_frame(struct profile *profile, struct frame frame);
uint32_t profile_find_stack(struct profile *profile, uint32_t parent, uint32_t frame);

// Valid until the next profile_stack.
static inline const struct stack *profile_stack_at(const struct profile *profile, uint32_t id)
{
    return (const struct stack *)(const void *)profile->stacks.items.items + (id - 1);
}

// Reading or copying a profile calls this for every frame. Nearly every node is the one straight
// after its parent, known or new, and those need no call; see table_init_trie.
static inline uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t frame)
{
    struct vec *nodes = &profile->stacks.items;
    if (parent < nodes->count) {
        const struct stack *next = profile_stack_at(profile, parent + 1);
        if (next->parent == parent && next->frame == frame) return parent + 1;
    } else if (parent == nodes->count && parent < nodes->capacity) {
        ((struct stack *)(void *)nodes->items)[parent] = (struct stack){parent, frame};
        return ++nodes->count;
    }
    return profile_find_stack(profile, parent, frame);
}

// Sorts `labels` in place; labels with one key keep their order.
uint32_t profile_label_set(struct profile *profile, struct label *labels, size_t count);

// Adds one value a column to the row of this stack and label set, and returns the row's id.
uint32_t profile_add(struct profile *profile, uint32_t stack, uint32_t labels,
                     const int64_t *values);
void profile_add_event(struct profile *profile, struct event event);

// A value that is estimated from samples has a variance, which adds up as the value does. That of
// an exact value is 0.
void profile_add_variance(struct profile *profile, uint32_t row, uint32_t column, double variance);
float profile_variance(const struct profile *profile, uint32_t row, uint32_t column);

// The labels of a set, valid until the next profile_label_set.
const struct label *profile_labels_at(const struct profile *profile, uint32_t id, size_t *count);

#endif
