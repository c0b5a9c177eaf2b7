#include "storage/scope.h"

#include "core/table.h"

static void scope_mark(void *data)
{
    const struct scope *scope = data;
    rb_gc_mark(scope->parent);
    if (scope->kind == SCOPE_FOLLOW) return;

    // A span's three words lie where these do.
    rb_gc_mark(scope->labels.key);
    rb_gc_mark(scope->labels.value);
    rb_gc_mark(scope->labels.more);
}

const rb_data_type_t scope_type = {
    .wrap_struct_name = "Profiler::Scope",
    .function = {.dmark = scope_mark, .dfree = RUBY_TYPED_DEFAULT_FREE},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | VM_EMBEDDED,
};

VALUE scope_new(VALUE klass, enum scope_kind kind)
{
    VALUE self = rb_data_typed_object_zalloc(klass, sizeof(struct scope), &scope_type);
    struct scope *scope = scope_at(self);
    scope->parent = Qnil;
    scope->kind = (uint8_t)kind;
    if (kind != SCOPE_FOLLOW) scope->labels.key = scope->labels.value = scope->labels.more = Qnil;
    return self;
}

VALUE scope_find(VALUE chain, enum scope_kind kind)
{
    FOR_OPEN_SCOPES (scope, chain)
        if (scope_at(scope)->kind == kind) return scope;
    return Qnil;
}

VALUE scope_endpoint_holder(VALUE chain)
{
    VALUE outermost = Qnil, span_root = Qnil;
    FOR_OPEN_SCOPES (self, chain) {
        const struct scope *scope = scope_at(self);
        if (scope->names_endpoint) return self;
        if (scope->kind == SCOPE_LABELS) outermost = self;
        if (scope->kind == SCOPE_SPAN && NIL_P(span_root)) span_root = scope->span.root;
    }
    return NIL_P(span_root) ? outermost : span_root;
}

struct origin scope_origin(VALUE chain)
{
    struct origin origin = {scope_head(chain), 0};
    if (!NIL_P(origin.scope)) scope_at(origin.scope)->sampled = true;
    for (VALUE scope = origin.scope; !NIL_P(scope); scope = scope_at(scope)->parent)
        if (scope_at(scope)->closed_at > origin.epoch) origin.epoch = scope_at(scope)->closed_at;
    return origin;
}

long scope_label_count(const struct scope *scope)
{
    if (!scope_has_labels(scope) || NIL_P(scope->labels.key)) return 0;
    if (scope->kind == SCOPE_EVENT) return 1;
    return NIL_P(scope->labels.more) ? 1 : 1 + RARRAY_LEN(scope->labels.more) / 2;
}

void scope_label_at(const struct scope *scope, long index, VALUE *key, VALUE *value)
{
    *key = index ? RARRAY_AREF(scope->labels.more, 2 * index - 2) : scope->labels.key;
    *value = index ? RARRAY_AREF(scope->labels.more, 2 * index - 1) : scope->labels.value;
}

static VALUE as_string(VALUE text)
{
    return SYMBOL_P(text) ? rb_sym2str(text) : text;
}

// A Symbol equals only itself: reading its name takes the VM's lock, which neither a signal handler
// nor the holder of our lock may do.
static bool same_text(VALUE text, VALUE other)
{
    if (text == other) return true;
    if (!RB_TYPE_P(text, T_STRING) || !RB_TYPE_P(other, T_STRING)) return false;

    // RSTRING_PTR has a path that prints.
    const char *bytes, *other_bytes;
    long length, other_length;
    RSTRING_GETMEM(text, bytes, length);
    RSTRING_GETMEM(other, other_bytes, other_length);
    return length == other_length && memcmp(bytes, other_bytes, (size_t)length) == 0;
}

bool scope_key_is(VALUE key, const char *name)
{
    key = as_string(key);
    size_t length = (size_t)RSTRING_LEN(key);
    return length == strlen(name) && memcmp(RSTRING_PTR(key), name, length) == 0;
}

VALUE scope_endpoint(const struct scope *scope)
{
    for (long index = 0; scope->names_endpoint && index < scope_label_count(scope); index++) {
        VALUE key, value;
        scope_label_at(scope, index, &key, &value);
        if (key == ID2SYM(rb_intern("endpoint")) || scope_key_is(key, "endpoint")) return value;
    }
    return Qnil;
}

bool scope_set_label(VALUE self, VALUE key, VALUE value, long limit)
{
    struct scope *scope = scope_at(self);
    long count = scope_label_count(scope), index = 0;
    for (VALUE known, ignored; index < count; index++) {
        scope_label_at(scope, index, &known, &ignored);
        if (known == key || same_text(as_string(known), as_string(key))) break;
    }
    if (index >= limit) return false;
    if (index == 0) {
        RB_OBJ_WRITE(self, &scope->labels.key, key);
        RB_OBJ_WRITE(self, &scope->labels.value, value);
        return true;
    }
    // A tick can read the scope at any instruction, so its Array is replaced, never changed.
    VALUE more = NIL_P(scope->labels.more) ? rb_ary_new() : rb_ary_dup(scope->labels.more);
    rb_ary_store(more, 2 * index - 2, key);
    rb_ary_store(more, 2 * index - 1, value);
    RB_OBJ_WRITE(self, &scope->labels.more, more);
    return true;
}

static VALUE without_ended_follows(VALUE chain)
{
    while (!NIL_P(chain) && scope_at(chain)->kind == SCOPE_FOLLOW && scope_at(chain)->closed_at)
        chain = scope_at(chain)->parent;
    return chain;
}

// Every sample that reaches `scope` through `open` was taken since `open` was opened.
static bool is_needed_by(const struct scope *scope, const struct scope *open)
{
    return scope->kind != SCOPE_FOLLOW && !scope_opened_after(open, (uint32_t)scope->closed_at);
}

// Cuts out of the closed scopes after `self` those that no sample can need, and returns the next
// open one. Samples of the closed ones still need their own parents, so what stays is a copy.
static VALUE trim_after(VALUE self)
{
    const struct scope *open = scope_at(self);
    VALUE end = scope_head(open->parent), first = end, last = Qnil, each = open->parent;
    while (each != end && is_needed_by(scope_at(each), open)) each = scope_at(each)->parent;
    if (each == end) return end;

    for (each = open->parent; each != end; each = scope_at(each)->parent) {
        if (!is_needed_by(scope_at(each), open)) continue;
        VALUE copy = scope_new(rb_obj_class(each), SCOPE_LABELS);
        *scope_at(copy) = *scope_at(each);
        scope_at(copy)->parent = end;
        if (NIL_P(last))
            first = copy;
        else
            RB_OBJ_WRITE(last, &scope_at(last)->parent, copy);
        last = copy;
        RB_OBJ_WRITTEN(copy, Qundef, end);
        RB_OBJ_WRITTEN(copy, Qundef, scope_at(copy)->labels.key);
        RB_OBJ_WRITTEN(copy, Qundef, scope_at(copy)->labels.value);
        RB_OBJ_WRITTEN(copy, Qundef, scope_at(copy)->labels.more);
    }
    RB_OBJ_WRITE(self, &scope_at(self)->parent, first);
    return end;
}

static uint64_t moment;

uint32_t scope_moment(void)
{
    return (uint32_t)moment;
}

// Scopes that overlap, as when each job starts the next, would otherwise grow a chain without end.
void scope_open(VALUE self, VALUE chain)
{
    enum { TRIM_EVERY = 16 };
    struct scope *scope = scope_at(self);
    scope->untrimmed = NIL_P(chain) ? 0 : (scope_at(chain)->untrimmed + 1) % TRIM_EVERY;
    for (VALUE each = scope->untrimmed ? Qnil : chain; !NIL_P(each);) each = trim_after(each);

    RB_OBJ_WRITE(self, &scope->parent, chain);
    scope->opened_at = (uint32_t)++moment;
    scope->opened = true;
}

void scope_close(VALUE self)
{
    scope_at(self)->closed_at = ++moment;
}

static size_t text_bytes(VALUE text)
{
    return RB_TYPE_P(text, T_STRING) ? (size_t)RSTRING_LEN(text) : 0;
}

size_t scope_bytes(VALUE scope)
{
    size_t bytes = 0;
    for (long index = 0; !NIL_P(scope) && index < scope_label_count(scope_at(scope)); index++) {
        VALUE key, value;
        scope_label_at(scope_at(scope), index, &key, &value);
        bytes += text_bytes(key) + text_bytes(value);
    }
    return bytes;
}

static bool is_final(VALUE chain)
{
    return !NIL_P(chain) && scope_has_labels(scope_at(chain)) && scope_at(chain)->closed_at;
}

static uint64_t hash_text(uint64_t hash, VALUE text)
{
    if (!RB_TYPE_P(text, T_STRING)) return hash_mix(hash, text);
    return hash_bytes(hash, RSTRING_PTR(text), (size_t)RSTRING_LEN(text));
}

uint64_t scope_hash(VALUE chain)
{
    uint64_t hash = 0;
    for (; is_final(chain = without_ended_follows(chain)); chain = scope_at(chain)->parent) {
        for (long index = 0; index < scope_label_count(scope_at(chain)); index++) {
            VALUE key, value;
            scope_label_at(scope_at(chain), index, &key, &value);
            hash = hash_text(hash_text(hash, key), value);
        }
    }
    return hash_mix(hash, chain);
}

static bool same_labels(const struct scope *scope, const struct scope *other)
{
    long count = scope_label_count(scope);
    if (scope->kind != other->kind || count != scope_label_count(other)) return false;
    if (scope->kind == SCOPE_EVENT && scope->labels.more != other->labels.more) return false;

    for (long index = 0; index < count; index++) {
        VALUE key, value, other_key, other_value;
        scope_label_at(scope, index, &key, &value);
        scope_label_at(other, index, &other_key, &other_value);
        if (!same_text(key, other_key) || !same_text(value, other_value)) return false;
    }
    return true;
}

bool scope_equal(VALUE chain, VALUE other)
{
    for (;; chain = scope_at(chain)->parent, other = scope_at(other)->parent) {
        chain = without_ended_follows(chain);
        other = without_ended_follows(other);
        if (chain == other) return true;
        if (!is_final(chain) || !is_final(other) || !same_labels(scope_at(chain), scope_at(other)))
            return false;
    }
}

static long depth_of(VALUE chain)
{
    long depth = 0;
    for (; !NIL_P(chain); chain = scope_at(chain)->parent) depth++;
    return depth;
}

struct origin scope_common(struct origin origin, VALUE other)
{
    VALUE chain = origin.scope;
    long lead = depth_of(chain) - depth_of(other);
    for (; lead > 0; lead--) chain = scope_at(chain)->parent;
    for (; lead < 0; lead++) other = scope_at(other)->parent;

    origin.scope = chain;
    while (chain != other) {
        const struct scope *scope = scope_at(chain), *twin = scope_at(other);
        if (!scope_has_labels(scope) || !same_labels(scope, twin)) origin.scope = scope->parent;
        chain = scope->parent;
        other = twin->parent;
    }
    return origin;
}
