// Stacks and contexts as they were sampled, still pointing at Ruby objects. All running recordings
// share one store. Needs the sampler's lock, unless the store is a snapshot's own.
#ifndef PROFILER_STORAGE_STACK_TABLE_H
#define PROFILER_STORAGE_STACK_TABLE_H

#include "core/table.h"
#include "storage/scope.h"

// In place of a node or context that the store had no room for. It passes through every function.
#define NO_ROOM UINT32_MAX

// A node of the trie, where 0 is the empty stack. A `line` of 0 or more makes `value` the handle of
// a Ruby frame; the rest are these kinds.
enum {
    NODE_MARK = -1,     // an enum mark
    NODE_LOCATION = -2, // a Thread::Backtrace::Location
    NODE_NATIVE = -3,   // a place of native/modules.h
};

struct node {
    uint32_t parent;
    int32_t line;
    VALUE value;
};

// Frames of our own.
enum mark {
    MARK_NONE,
    MARK_GC,
    MARK_MARKING,
    MARK_SWEEPING,
    MARK_GVL_WAIT,
    MARK_OFF_CPU,
    MARK_WITHOUT_GVL,
    MARK_NOT_SAMPLED,
    MARK_TRUNCATED,
    MARK_MORE_NATIVE,
    MARK_DROPPED,
    MARK_YJIT,
    MARK_ZJIT,
};

enum state { STATE_RUNNING, STATE_BLOCKED, STATE_GVL_WAIT, STATE_GC, STATES, STATE_NONE };

// Everything about a sample that becomes a label. Absent objects are nil.
struct context {
    VALUE thread; // an identity of threads/threads.h
    struct origin origin;
    VALUE holder; // of the GVL: its identity, and the scope with its endpoint
    VALUE holder_scope;
    VALUE klass; // of an allocation, whose state is STATE_NONE
    uint64_t state;
};

struct store {
    struct table nodes;
    struct table contexts;
    struct table objects;     // each Ruby object that a node refers to, and each new class, once
    struct table definitions; // how many handles each has
    size_t generated;         // how many of the objects look it
    size_t used;              // bytes, with an estimate for the objects that it keeps alive
    size_t limit;             // nothing new is added once `used` reaches it
};

void store_init(struct store *store, allocator allocate);
void store_free(struct store *store);
void store_mark(const struct store *store);

uint32_t store_push(struct store *store, uint32_t parent, int32_t line, VALUE value);
uint32_t store_context(struct store *store, const struct context *context);

// Pays for a class that a context is about to name, and that may be one of an endless series. False
// when there is no room.
bool store_keep_new_class(struct store *store, VALUE klass);

// Pays for an object what it cost another store, if anything. False when there is no room.
bool store_keep_as_in(struct store *store, const struct store *other, VALUE object);

static inline uint32_t store_push_mark(struct store *store, uint32_t parent, enum mark mark)
{
    return store_push(store, parent, NODE_MARK, mark);
}

static inline const struct node *store_node(const struct store *store, uint32_t id)
{
    return table_at(&store->nodes, id);
}

static inline const struct context *store_context_at(const struct store *store, uint32_t id)
{
    return table_at(&store->contexts, id);
}

static inline bool node_is_ruby(const struct node *node)
{
    return node->line >= 0 || node->line == NODE_LOCATION;
}

#endif
