// Stacks and contexts as they were sampled, still pointing at Ruby objects. All running recordings
// share one stack table. Needs the sampler's lock, unless the stack table is a snapshot's own.
#ifndef PROFILER_STORAGE_STACK_TABLE_H
#define PROFILER_STORAGE_STACK_TABLE_H

#include "core/table.h"
#include "storage/scope.h"

// In place of a node or context that the stack table had no room for. It passes through every
// function.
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
    MARK_CPU_WAIT,
    MARK_WITHOUT_GVL,
    MARK_NOT_SAMPLED,
    MARK_TRUNCATED,
    MARK_MORE_NATIVE,
    MARK_DROPPED,
    MARK_YJIT,
    MARK_ZJIT,
};

enum state { STATE_RUNNING, STATE_BLOCKED, STATE_GVL_WAIT, STATE_GC, STATES, STATE_NONE };

enum event_flag { EVENT_CACHED = 1 << 0, EVENT_ASYNC = 1 << 1 };

// Everything about a sample that becomes a label. Absent objects are nil.
struct context {
    VALUE thread; // an identity of threads/thread_record.h
    struct origin origin;
    VALUE holder; // of the GVL: its identity, and the scope with its endpoint
    VALUE holder_scope;
    VALUE klass; // of an allocation, whose state is STATE_NONE
    uint32_t state;

    // All 0, but in the row that counts an event, whose state is STATE_NONE too.
    uint32_t event_flags;
    VALUE event_kind; // a Symbol
    VALUE event_name; // an interned String, or 0 for `(other)`
};

struct stack_table {
    struct table nodes;
    struct table contexts;
    struct table objects;     // each Ruby object that a node refers to, and each new class, once
    struct table definitions; // how many handles each has
    size_t generated;         // how many of the objects look it
    size_t used;              // bytes, with an estimate for the objects that it keeps alive
    size_t limit;             // nothing new is added once `used` reaches it
};

void stack_table_init(struct stack_table *stacks, allocator allocate);
void stack_table_free(struct stack_table *stacks);
void stack_table_mark(const struct stack_table *stacks);

uint32_t stack_table_push(struct stack_table *stacks, uint32_t parent, int32_t line, VALUE value);
uint32_t stack_table_context(struct stack_table *stacks, const struct context *context);

// Pays for a class that a context is about to name, and that may be one of an endless series. False
// when there is no room.
bool stack_table_keep_new_class(struct stack_table *stacks, VALUE klass);

// Pays for an object what it cost another stack table, if anything. False when there is no room.
bool stack_table_keep_as_in(struct stack_table *stacks, const struct stack_table *other,
                            VALUE object);

static inline uint32_t stack_table_push_mark(struct stack_table *stacks, uint32_t parent,
                                             enum mark mark)
{
    return stack_table_push(stacks, parent, NODE_MARK, mark);
}

static inline const struct node *stack_table_node(const struct stack_table *stacks, uint32_t id)
{
    return table_at(&stacks->nodes, id);
}

static inline const struct context *stack_table_context_at(const struct stack_table *stacks,
                                                           uint32_t id)
{
    return table_at(&stacks->contexts, id);
}

static inline bool node_is_ruby(const struct node *node)
{
    return node->line >= 0 || node->line == NODE_LOCATION;
}

#endif
