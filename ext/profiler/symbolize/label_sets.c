#include "symbolize/label_sets.h"

#include "threads/thread_record.h"
#include "vm/naming.h"

const char *const STATE_NAMES[STATES] = {"running", "blocked", "gvl_wait", "gc"};

// The first value that a key is given wins. An empty one hides those that come later.
struct gathering {
    struct profile *profile;
    struct label labels[MOST_SAMPLE_LABELS];
    size_t count;
    VALUE keys[MOST_SAMPLE_LABELS]; // that scopes have given
    size_t key_count;
};

static void add(struct gathering *set, uint32_t key, uint32_t text)
{
    for (size_t index = 0; index < set->count; index++)
        if (set->labels[index].key == key) return;
    if (set->count < MOST_SAMPLE_LABELS) set->labels[set->count++] = (struct label){key, text};
}

static void add_named(struct gathering *set, const char *key, uint32_t text)
{
    if (text) add(set, profile_cstring(set->profile, key), text);
}

// Deeply nested scopes mostly repeat their keys, which need not be turned into text again.
static bool is_new_key(struct gathering *set, VALUE key)
{
    for (size_t index = 0; index < set->key_count; index++)
        if (set->keys[index] == key) return false;
    if (set->key_count < MOST_SAMPLE_LABELS) set->keys[set->key_count++] = key;
    return set->count < MOST_SAMPLE_LABELS;
}

static void add_scope(struct gathering *set, VALUE scope)
{
    for (long index = 0; !NIL_P(scope) && index < scope_label_count(scope_at(scope)); index++) {
        VALUE key, value;
        scope_label_at(scope_at(scope), index, &key, &value);
        if (!is_new_key(set, key)) continue;
        uint32_t key_id = vm_text(set->profile, key, LONGEST_LABEL_KEY);
        add(set, key_id, vm_text(set->profile, value, LONGEST_LABEL_VALUE));
    }
}

// "(unknown)" is the middleware's word for a request that nothing has named.
static void forget_unknown_endpoint(struct gathering *set)
{
    uint32_t key = profile_cstring(set->profile, "endpoint");
    for (size_t index = 0; index < set->count; index++) {
        struct label *label = &set->labels[index];
        if (label->key == key && label->text == profile_cstring(set->profile, "(unknown)"))
            *label = set->labels[--set->count];
    }
}

static void add_span(struct gathering *set, VALUE scope)
{
    VALUE id = NIL_P(scope) ? Qnil : scope_at(scope)->span.id;
    if (NIL_P(id)) return;

    char hex[2 * sizeof(uint64_t)];
    size_t length = 0;
    for (long index = 0; index < RSTRING_LEN(id) && length < sizeof hex; index++) {
        unsigned char byte = (unsigned char)RSTRING_PTR(id)[index];
        hex[length++] = "0123456789abcdef"[byte >> 4];
        hex[length++] = "0123456789abcdef"[byte & 15];
    }
    add_named(set, "span_id", profile_string(set->profile, hex, length));
    forget_unknown_endpoint(set);
    set->key_count = 0;
    add_scope(set, scope_at(scope)->span.root);
}

// What the program says outranks what its tracer says, whichever is inside.
static void add_origin(struct gathering *set, struct origin origin)
{
    VALUE span = Qnil;
    for (VALUE scope = origin.scope; !NIL_P(scope); scope = scope_at(scope)->parent) {
        if (!scope_was_open(scope_at(scope), origin.epoch)) continue;
        if (scope_at(scope)->kind == SCOPE_SPAN && NIL_P(span)) span = scope;
        if (scope_at(scope)->kind != SCOPE_EVENT) add_scope(set, scope);
    }
    add_span(set, span);
}

// A thread that a file starts is no part of loading it.
bool label_set_shows_event(const struct scope *scope, const struct context *context,
                           const struct options *options)
{
    if (scope->kind != SCOPE_EVENT || NIL_P(scope->labels.key)) return false;
    VALUE loaded = scope->labels.more;
    return scope_was_open(scope, context->origin.epoch) &&
           options_want_event(options, scope->labels.key) &&
           (NIL_P(loaded) || RARRAY_AREF(loaded, LOADED_BY) == context->thread);
}

// Where the program has a label with the kind's key, that one stays.
static void add_own_event(struct gathering *set, const struct context *context)
{
    struct profile *profile = set->profile;
    uint32_t key = vm_text(profile, context->event_kind, LONGEST_LABEL_KEY);
    uint32_t name = context->event_name ? vm_text(profile, context->event_name, LONGEST_LABEL_VALUE)
                                        : profile_cstring(profile, EVENT_OTHER_NAME);
    add(set, key, name);
    for (size_t index = 0; index < set->count; index++)
        if (set->labels[index].key == key && set->labels[index].text != name)
            add_named(set, "event_name", name);
    if (context->event_flags & EVENT_CACHED)
        add_named(set, "sql_cache", profile_cstring(profile, "hit"));
    if (context->event_flags & EVENT_ASYNC)
        add_named(set, "sql_async", profile_cstring(profile, "true"));
}

static void add_events(struct gathering *set, const struct context *context,
                       const struct options *options)
{
    if (context->event_kind) add_own_event(set, context);
    for (VALUE scope = context->origin.scope; !NIL_P(scope); scope = scope_at(scope)->parent) {
        const struct scope *outer = scope_at(scope);
        if (!label_set_shows_event(outer, context, options)) continue;
        add_scope(set, scope);
        // An event's own name hides that of one of its kind around it, whose own time needs it.
        // A file that passes through two hooks is not inside itself.
        bool same_file = !NIL_P(outer->labels.more) && outer->labels.value == context->event_name;
        if (outer->labels.key == context->event_kind && !same_file)
            add_named(set, "event_within",
                      vm_text(set->profile, outer->labels.value, LONGEST_LABEL_VALUE));
    }
}

static uint32_t thread_name(struct profile *profile, VALUE identity)
{
    thread_refresh_name(identity);
    uint32_t name = vm_text(profile, RARRAY_AREF(identity, IDENTITY_NAME), LONGEST_LABEL_VALUE);
    if (name) return name;

    char text[32];
    (void)snprintf(text, sizeof text, "thread %ld", FIX2LONG(RARRAY_AREF(identity, IDENTITY_ID)));
    return profile_cstring(profile, text);
}

static uint32_t class_name(struct profile *profile, VALUE klass)
{
    return NIL_P(klass) ? profile_cstring(profile, "(internal)")
                        : vm_name(profile, rb_class_path(klass));
}

static uint32_t endpoint_of(struct profile *profile, VALUE scope)
{
    return NIL_P(scope) ? 0
                        : vm_text(profile, scope_endpoint(scope_at(scope)), LONGEST_LABEL_VALUE);
}

uint32_t label_set_of(struct profile *profile, const struct context *context,
                      const struct options *options, VALUE defaults)
{
    struct gathering set = {.profile = profile};
    if (context->event_kind)
        add_named(&set, "event", vm_text(profile, context->event_kind, LONGEST_LABEL_KEY));
    else if (context->state == STATE_NONE)
        add_named(&set, "class", class_name(profile, context->klass));
    else
        add_named(&set, "state", profile_cstring(profile, STATE_NAMES[context->state]));
    if (!NIL_P(context->thread)) {
        VALUE id = RARRAY_AREF(context->thread, IDENTITY_ID);
        add_named(&set, "thread_id", vm_text(profile, id, LONGEST_LABEL_VALUE));
        add_named(&set, "thread_name", thread_name(profile, context->thread));
    }
    if (!NIL_P(context->holder)) {
        add_named(&set, "gvl_holder", thread_name(profile, context->holder));
        add_named(&set, "gvl_holder_endpoint", endpoint_of(profile, context->holder_scope));
    }
    add_origin(&set, context->origin);
    add_scope(&set, defaults);
    if (RTEST(options->events)) add_events(&set, context, options);

    size_t kept = 0;
    for (size_t index = 0; index < set.count; index++)
        if (set.labels[index].text) set.labels[kept++] = set.labels[index];
    return profile_label_set(profile, set.labels, kept);
}
