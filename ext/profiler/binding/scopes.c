#include "binding/scopes.h"

#include <ruby/encoding.h>

#include "hooks/fiber_events.h"
#include "session/process.h"
#include "storage/scope_times.h"
#include "symbolize/label_sets.h"
#include "vm/ractors.h"
#include "vm/scheduler.h"

static VALUE scope_class;

static VALUE frozen_text(VALUE value)
{
    if (!RB_TYPE_P(value, T_STRING)) value = rb_obj_as_string(value);
    // Enough for the longest value in any encoding. A substring would keep the whole alive.
    long longest = 4L * (LONGEST_LABEL_VALUE + 1);
    if (RSTRING_LEN(value) > longest)
        return rb_obj_freeze(rb_enc_str_new(RSTRING_PTR(value), longest, rb_enc_get(value)));
    return RB_OBJ_FROZEN_RAW(value) ? value : rb_str_new_frozen(value);
}

static void check_key(VALUE key)
{
    long length = RSTRING_LEN(SYMBOL_P(key) ? rb_sym2str(key) : key);
    if (length == 0 || length > LONGEST_LABEL_KEY)
        rb_raise(rb_eArgError, "a label's key must be 1 to %d bytes long, not %ld",
                 LONGEST_LABEL_KEY, length);
    if (scope_key_is(key, "state") || scope_key_is(key, "thread_id") ||
        scope_key_is(key, "thread_name"))
        rb_raise(rb_eArgError,
                 "the profiler sets the label %+" PRIsVALUE " itself; choose another key", key);
}

// Programs use the same few Symbols again and again, so each is checked once. They are pinned, or a
// collected one's address could come back as another's.
enum { CHECKED_KEYS = 16 };
enum key_kind { KEY_OTHER, KEY_ENDPOINT, KEY_JOB };
static VALUE checked_keys[CHECKED_KEYS];
static enum key_kind checked_kinds[CHECKED_KEYS];

static enum key_kind checked_kind(VALUE key)
{
    size_t slot = hash_mix(0, key) % CHECKED_KEYS;
    if (checked_keys[slot] == key) return checked_kinds[slot];

    check_key(key);
    checked_keys[slot] = key;
    if (scope_key_is(key, "endpoint")) return checked_kinds[slot] = KEY_ENDPOINT;
    return checked_kinds[slot] = scope_key_is(key, "job") ? KEY_JOB : KEY_OTHER;
}

static int set_label(VALUE key, VALUE value, VALUE scope)
{
    if (!SYMBOL_P(key)) key = frozen_text(key);
    if (!SYMBOL_P(value) && !FIXNUM_P(value) && !NIL_P(value)) value = frozen_text(value);
    enum key_kind kind = checked_kind(key);
    if (!scope_set_label(scope, key, value, MOST_SCOPE_LABELS))
        rb_raise(rb_eArgError, "a scope can have at most %d labels", MOST_SCOPE_LABELS);
    if (kind == KEY_ENDPOINT) scope_at(scope)->names_endpoint = true;
    if (kind != KEY_OTHER && !scope_at(scope)->opened) scope_at(scope)->names_work = true;
    return ST_CONTINUE;
}

static void set_labels(VALUE scope, VALUE labels)
{
    if (!RB_TYPE_P(labels, T_HASH))
        rb_raise(rb_eArgError, "labels must be a Hash, not %+" PRIsVALUE, rb_obj_class(labels));
    if (vm_in_main_ractor()) rb_hash_foreach(labels, set_label, scope);
}

void scopes_check_key(VALUE key)
{
    if (vm_in_main_ractor()) checked_kind(key);
}

VALUE scopes_new(enum scope_kind kind)
{
    return scope_new(scope_class, kind);
}

VALUE scopes_with_labels(VALUE labels)
{
    VALUE scope = scopes_new(SCOPE_LABELS);
    set_labels(scope, labels);
    return scope;
}

static VALUE scope_s_new(VALUE klass, VALUE labels)
{
    return scopes_with_labels(labels);
}

static VALUE open_scope(VALUE scope)
{
    if (scope_at(scope)->opened) rb_raise(rb_eArgError, "a scope can be opened only once");
    if (!vm_in_main_ractor()) return scope;
    process_watch_threads();
    fiber_events_open_scope(scope);
    if (scope_at(scope)->names_work) scope_times_note(scope_at(scope));
    return scope;
}

static VALUE close_scope(VALUE scope)
{
    fiber_events_close_block(scope);
    return Qnil;
}

static VALUE scope_update(VALUE scope, VALUE labels)
{
    if (scope_at(scope)->kind != SCOPE_LABELS) rb_raise(rb_eArgError, "this scope has no labels");
    set_labels(scope, labels);
    if (scope_at(scope)->names_endpoint) fiber_events_note_endpoint();
    return scope;
}

static VALUE scope_get_endpoint(VALUE scope)
{
    return scope_endpoint(scope_at(scope));
}

static VALUE open_and_yield(VALUE scope)
{
    open_scope(scope);
    return rb_yield_values2(0, NULL);
}

// The program may load the library at any time.
static void watch_continuations(void)
{
    static bool watching;
    if (watching || !rb_const_defined_at(rb_cObject, rb_intern("Continuation"))) return;
    watching = true;
    rb_funcall(rb_path2class("Profiler"), rb_intern("watch_continuations"), 0);
}

void scopes_around_block(VALUE scope)
{
    scope_at(scope)->around_block = true;
    if (VM_CALLCC_SKIPS_ENSURE && vm_in_main_ractor()) watch_continuations();
}

// In C, because no Timeout or Thread#raise can then come between opening and the ensure.
static VALUE profiler_with_labels(int count, const VALUE *arguments, VALUE module)
{
    rb_check_arity(count, 0, 1);
    if (!rb_block_given_p()) rb_raise(rb_eArgError, "with_labels needs a block");
    VALUE scope = count ? scopes_with_labels(arguments[0]) : scopes_new(SCOPE_LABELS);
    scopes_around_block(scope);
    return rb_ensure(open_and_yield, scope, close_scope, scope);
}

// No other Ractor's fibers have one.
static VALUE own_chain(void)
{
    return vm_in_main_ractor() ? fiber_events_chain() : Qnil;
}

static VALUE profiler_label(VALUE module, VALUE labels)
{
    VALUE scope = scope_find(own_chain(), SCOPE_LABELS);
    scope_update(NIL_P(scope) ? scopes_new(SCOPE_LABELS) : scope, labels);
    return NIL_P(scope) ? Qfalse : Qtrue;
}

static VALUE scope_s_enter_span(VALUE klass, VALUE id, VALUE root)
{
    if (!NIL_P(id)) Check_Type(id, T_STRING);
    if (!NIL_P(root)) rb_check_typeddata(root, &scope_type);

    VALUE self = scopes_new(SCOPE_SPAN);
    struct scope *scope = scope_at(self);
    RB_OBJ_WRITE(self, &scope->span.id, id);
    RB_OBJ_WRITE(self, &scope->span.root, root);
    RB_OBJ_WRITE(self, &scope->span.fiber, rb_fiber_current());
    open_scope(self);
    return Qnil;
}

// False when the calling fiber has entered none. One that it only inherited is not its to close.
static VALUE scope_s_leave_span(VALUE klass)
{
    VALUE self = scope_find(own_chain(), SCOPE_SPAN);
    if (NIL_P(self) || scope_at(self)->span.fiber != rb_fiber_current()) return Qfalse;

    scope_at(self)->span.fiber = Qnil;
    fiber_events_close_scope(self);
    return Qtrue;
}

static VALUE scope_s_pass_to(VALUE klass, VALUE thread)
{
    VALUE chain = own_chain();
    if (!NIL_P(chain) && RTEST(rb_obj_is_kind_of(thread, rb_cThread)))
        vm_set_thread_fiber_value(thread, chain);
    return thread;
}

// A tracer decides for itself which threads a span reaches.
static VALUE scope_s_current(VALUE klass)
{
    FOR_OPEN_SCOPES (scope, own_chain())
        if (scope_at(scope)->kind != SCOPE_SPAN) return scope;
    return Qnil;
}

static VALUE work_and_yield(VALUE chain)
{
    process_after_fork();
    fiber_events_work_for(chain);
    return rb_yield_values2(0, NULL);
}

static VALUE stop_working(VALUE unused)
{
    fiber_events_work_for(Qnil);
    return Qnil;
}

static VALUE scope_work(VALUE scope)
{
    return rb_ensure(work_and_yield, scope, stop_working, Qnil);
}

static VALUE scope_s_moment(VALUE klass)
{
    return UINT2NUM(scope_moment());
}

static VALUE scope_s_leave_blocks_since(VALUE klass, VALUE moment)
{
    FOR_OPEN_SCOPES (scope, own_chain()) {
        if (!scope_opened_after(scope_at(scope), NUM2UINT(moment))) break;
        if (scope_at(scope)->around_block) fiber_events_close_scope(scope);
    }
    return Qnil;
}

void scopes_define(VALUE module)
{
    for (size_t slot = 0; slot < CHECKED_KEYS; slot++) rb_global_variable(&checked_keys[slot]);
    rb_global_variable(&scope_class);
    scope_class = rb_define_class_under(module, "Scope", rb_cObject);
    rb_undef_alloc_func(scope_class);
    rb_define_method(scope_class, "work", scope_work, 0);

    rb_ext_ractor_safe(true);
    rb_define_singleton_method(scope_class, "current", scope_s_current, 0);
    rb_define_singleton_method(scope_class, "moment", scope_s_moment, 0);
    rb_define_singleton_method(scope_class, "leave_blocks_since", scope_s_leave_blocks_since, 1);
    rb_define_singleton_method(scope_class, "new", scope_s_new, 1);
    rb_define_singleton_method(scope_class, "enter_span", scope_s_enter_span, 2);
    rb_define_singleton_method(scope_class, "leave_span", scope_s_leave_span, 0);
    rb_define_singleton_method(scope_class, "pass_to", scope_s_pass_to, 1);
    rb_define_method(scope_class, "open", open_scope, 0);
    rb_define_method(scope_class, "close", close_scope, 0);
    rb_define_method(scope_class, "endpoint", scope_get_endpoint, 0);
    rb_define_method(scope_class, "update", scope_update, 1);

    rb_define_singleton_method(module, "with_labels", profiler_with_labels, -1);
    rb_define_singleton_method(module, "label", profiler_label, 1);
    rb_ext_ractor_safe(false);
}
