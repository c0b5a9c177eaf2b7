// A scope says what a fiber is doing: it carries labels, an event, a trace span, or a recording
// that follows the fiber. Each fiber points at a chain of them, whose tail it may share with the
// fibers and threads that it started. Closing a scope takes it out of effect wherever it is in any
// chain.
//
// A sample refers to its scope, and labels are read only at the flush, so a late one reaches it.
// Scopes are pinned Ruby objects. Changing one needs the GVL; reading one is safe in a signal
// handler outside GC.
#ifndef PROFILER_STORAGE_SCOPE_H
#define PROFILER_STORAGE_SCOPE_H

#include "vm/vm.h"

enum scope_kind { SCOPE_LABELS, SCOPE_SPAN, SCOPE_FOLLOW, SCOPE_EVENT };

// What the event of a loaded file keeps in `more`: its path, and the identity of its thread.
enum { LOADED_PATH, LOADED_BY };

struct scope {
    VALUE parent;
    union {
        // Most scopes have one label, which needs no Array. Keys are Symbols or frozen Strings;
        // values may also be Integers, or nil to hide an outer label. An event has its kind and its
        // name here, or nil for both while it has no name.
        struct {
            VALUE key, value, more;
        } labels;
        struct {
            VALUE id;    // 8 raw bytes, or nil outside any span
            VALUE root;  // a scope with the labels of the local root span
            VALUE fiber; // the one that opened it
        } span;
        struct recording *recording; // NULL once closed
    };
    uint64_t closed_at; // 0 until closed; then its place in the order of all openings and closings
    uint32_t opened_at; // the low half of that: any more would double the object's size
    uint8_t kind;
    uint8_t untrimmed; // how many scopes have been added to the chain since it was trimmed
    bool sampled;      // not a bit field, since a signal handler writes it
    bool opened : 1;
    bool names_endpoint : 1;
    bool names_work : 1;   // an endpoint or a job, as it opened: see storage/scope_times.h
    bool around_block : 1; // of with_labels or Profiler.event
};

// A chain as it was when sampled: the scopes that had closed by `epoch` were not in effect.
struct origin {
    VALUE scope;
    uint64_t epoch;
};

extern const rb_data_type_t scope_type;

VALUE scope_new(VALUE klass, enum scope_kind kind);

static inline struct scope *scope_at(VALUE scope)
{
    return VM_DATA(scope);
}

static inline bool scope_has_labels(const struct scope *scope)
{
    return scope->kind == SCOPE_LABELS || scope->kind == SCOPE_EVENT;
}

// Puts it at the head of a chain. Allocates.
void scope_open(VALUE self, VALUE chain);
void scope_close(VALUE self);

// A moment in the order of openings and closings.
uint32_t scope_moment(void);

static inline bool scope_opened_after(const struct scope *scope, uint32_t moment)
{
    return (int32_t)(scope->opened_at - moment) > 0;
}

static inline bool scope_was_open(const struct scope *scope, uint64_t epoch)
{
    return scope->closed_at == 0 || scope->closed_at > epoch;
}

// The innermost open scope of a chain, or nil.
static inline VALUE scope_head(VALUE chain)
{
    while (!NIL_P(chain) && scope_at(chain)->closed_at) chain = scope_at(chain)->parent;
    return chain;
}

// Steps through the open scopes of a chain, innermost first.
#define FOR_OPEN_SCOPES(scope, chain)                                                              \
    for (VALUE scope = scope_head(chain); !NIL_P(scope);                                           \
         (scope) = scope_head(scope_at(scope)->parent))

// The innermost open scope of one kind, or nil.
VALUE scope_find(VALUE chain, enum scope_kind kind);

static inline bool scope_is_followed(VALUE chain)
{
    return !NIL_P(scope_find(chain, SCOPE_FOLLOW));
}

// The scope that names the chain's endpoint, or else the one most likely to name it later.
VALUE scope_endpoint_holder(VALUE chain);

// Also notes that the scope has been sampled.
struct origin scope_origin(VALUE chain);

// The outer part of `origin` that says the same as another chain.
struct origin scope_common(struct origin origin, VALUE other);

long scope_label_count(const struct scope *scope);
void scope_label_at(const struct scope *scope, long index, VALUE *key, VALUE *value);

// False when that would give the scope more than `limit` labels.
bool scope_set_label(VALUE self, VALUE key, VALUE value, long limit);
bool scope_key_is(VALUE key, const char *name);

// The scope's own endpoint label, or nil.
VALUE scope_endpoint(const struct scope *scope);

// Of the text in its own labels. The scope may be nil.
size_t scope_bytes(VALUE scope);

// Closed scopes with equal labels under one open scope can stand for each other for ever.
uint64_t scope_hash(VALUE chain);
bool scope_equal(VALUE chain, VALUE other);

#endif
