#include "binding/events.h"

#include <ruby/encoding.h>

#include "binding/scopes.h"
#include "core/sql_shape.h"
#include "hooks/fiber_events.h"
#include "hooks/thread_events.h"
#include "session/process.h"
#include "symbolize/label_sets.h"
#include "vm/ractors.h"

// For each kind. A large app has far more files and tests than it has queries or views.
enum { MOST_NAMES = 1000, MOST_FILES_OR_TESTS = 20000 };

static VALUE event_class, other_name, event_symbol, require_symbol, test_symbol;
static ID id_innermost;

bool events_are_on(void)
{
    return LOAD(recordings.active) && vm_in_main_ractor() && recordings.demands.events;
}

bool events_wanted(VALUE kind)
{
    if (!events_are_on()) return false;
    process_after_fork();
    VALUE chain = fiber_events_chain();
    sampler_lock();
    bool wanted = event_samples_wanted(kind, chain);
    sampler_unlock();
    return wanted;
}

static void set_name(struct open_event *event, VALUE name)
{
    if (NIL_P(name)) return;
    name = SYMBOL_P(name) ? rb_sym2str(name) : rb_obj_as_string(name);
    if (RSTRING_LEN(name) == 0) name = rb_usascii_str_new_cstr("(unnamed)");

    // Enough for the longest label in any encoding.
    size_t length = least((uint64_t)RSTRING_LEN(name), UINT64_C(4) * (LONGEST_LABEL_VALUE + 1));
    event->name_hash = hash_bytes(event->kind, RSTRING_PTR(name), length);
    event->name = rb_enc_interned_str(RSTRING_PTR(name), (long)length, rb_enc_get(name));
    RB_GC_GUARD(name);
}

static void label_scope(const struct running_event *event, VALUE name)
{
    if (!NIL_P(event->scope)) scope_set_label(event->scope, event->open.kind, name, 1);
}

void events_name(struct running_event *event, VALUE name)
{
    set_name(&event->open, name);
    label_scope(event, event->open.name);
}

static void prepare(struct running_event *event, VALUE kind, VALUE name)
{
    bool many = kind == require_symbol || kind == test_symbol;
    event->open =
        (struct open_event){kind, Qnil, .most_names = many ? MOST_FILES_OR_TESTS : MOST_NAMES};
    event->scope = Qnil;
    set_name(&event->open, name);
}

// Running out of machine stack under the lock would raise through it.
static void locate(struct running_event *event)
{
    struct thread *thread = thread_events_self();
    if (!thread || thread->timer.ignored || ruby_stack_check()) return;

    VALUE chain = fiber_events_chain();
    sampler_lock();
    bool admitted = event_samples_begin(&event->open, thread, chain);
    sampler_unlock();
    if (!NIL_P(event->open.name)) label_scope(event, admitted ? event->open.name : other_name);
}

static void begin(struct running_event *event)
{
    event->open.began_at = clock_now();
    if (event->open.identity && !NIL_P(event->scope)) fiber_events_open_scope(event->scope);
}

static VALUE end(VALUE argument)
{
    struct running_event *event = (struct running_event *)argument;
    if (event->open.identity && !NIL_P(event->open.name) && events_are_on()) {
        process_after_fork();
        struct thread *thread = ruby_stack_check() ? NULL : thread_self();
        sampler_lock();
        event_samples_end(&event->open, thread, clock_now());
        sampler_unlock();
    }
    event->open.identity = 0;
    if (!NIL_P(event->scope)) fiber_events_close_block(event->scope);
    return Qnil;
}

struct call {
    struct running_event *event;
    VALUE (*work)(VALUE);
    VALUE argument;
};

static VALUE begin_and_work(VALUE argument)
{
    const struct call *call = (const struct call *)argument;
    begin(call->event);
    return call->work(call->argument);
}

// In C, because no Timeout or Thread#raise can then come between the beginning and the ensure.
VALUE events_run(struct running_event *event, VALUE kind, VALUE name, VALUE (*work)(VALUE),
                 VALUE argument)
{
    struct call call = {event, work, argument};
    prepare(event, kind, name);
    event->scope = scopes_new(SCOPE_EVENT);
    scopes_around_block(event->scope);
    locate(event);
    return rb_ensure(begin_and_work, (VALUE)&call, end, (VALUE)event);
}

static VALUE checked_kind(VALUE kind)
{
    if (!SYMBOL_P(kind) && !RB_TYPE_P(kind, T_STRING))
        rb_raise(rb_eArgError, "an event's kind must be a Symbol or a String, not %+" PRIsVALUE,
                 kind);
    kind = rb_to_symbol(kind);
    if (kind == event_symbol)
        rb_raise(rb_eArgError, "the profiler sets the label :event itself; choose another kind");
    scopes_check_key(kind);
    return kind;
}

static VALUE yield_nothing(VALUE unused)
{
    return rb_yield_values2(0, NULL);
}

static VALUE profiler_event(VALUE module, VALUE kind, VALUE name)
{
    struct running_event event;
    if (!rb_block_given_p()) rb_raise(rb_eArgError, "event needs a block");
    kind = checked_kind(kind);
    if (!events_wanted(kind)) return yield_nothing(Qnil);
    return events_run(&event, kind, NIL_P(name) ? rb_str_new(NULL, 0) : name, yield_nothing, Qnil);
}

// An event that begins in one call and ends in another.
struct held_event {
    struct running_event event;
    struct vec frames;
    VALUE token; // what its subscriber knows it by
    VALUE outer; // the fiber's previous one
};

static void held_mark(void *data)
{
    const struct held_event *held = data;
    const struct open_event *open = &held->event.open;
    const VALUE objects[] = {
        open->kind,        open->name,  open->identity, open->site.origin.scope,
        held->event.scope, held->token, held->outer};
    for (size_t index = 0; index < sizeof objects / sizeof *objects; index++)
        rb_gc_mark(objects[index]);
    for (uint32_t index = 0; index < held->frames.count; index++)
        rb_gc_mark(((const struct previous_frame *)vec_at(&held->frames, index))->handle);
}

static void held_free(void *data)
{
    vec_free(&((struct held_event *)data)->frames);
    ruby_xfree(data);
}

static const rb_data_type_t held_type = {
    .wrap_struct_name = "Profiler::Event",
    .function = {.dmark = held_mark, .dfree = held_free},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

// The program can put anything under any key of a fiber.
static struct held_event *held_at(VALUE self)
{
    return rb_typeddata_is_kind_of(self, &held_type) ? RTYPEDDATA_DATA(self) : NULL;
}

static VALUE held_new(VALUE kind, VALUE name, bool labels)
{
    struct held_event *held;
    VALUE self = TypedData_Make_Struct(event_class, struct held_event, &held_type, held);
    vec_init(&held->frames, sizeof(struct previous_frame), heap_allocator);
    prepare(&held->event, kind, name);
    held->event.open.frames = &held->frames;
    if (labels) held->event.scope = scopes_new(SCOPE_EVENT);
    locate(&held->event);
    return self;
}

static void held_end(struct held_event *held)
{
    end((VALUE)&held->event);
    vec_free(&held->frames);
    held->token = Qnil;
}

// An interrupt can keep a library from calling its subscriber at the end. An event that is no
// shallower than the next one cannot be around it, so it has ended, at a time that nobody knows.
static VALUE without_abandoned(VALUE innermost, uint32_t depth)
{
    for (struct held_event *held; (held = held_at(innermost)); innermost = held->outer) {
        bool closed = scope_at(held->event.scope)->closed_at;
        if (!closed && (depth == 0 || held->event.open.depth < depth)) break;
        held->event.open.name = Qnil;
        held_end(held);
    }
    return innermost;
}

static VALUE event_s_enter(VALUE klass, VALUE kind, VALUE name, VALUE token)
{
    if (!events_wanted(kind)) return Qnil;

    VALUE self = held_new(kind, name, true), thread = rb_thread_current();
    struct held_event *held = held_at(self);
    if (!held->event.open.identity) return Qnil;

    held->token = token;
    held->outer =
        without_abandoned(rb_thread_local_aref(thread, id_innermost), held->event.open.depth);
    held->event.open.site.origin = scope_origin(fiber_events_chain());
    rb_thread_local_aset(thread, id_innermost, self);
    begin(&held->event);
    RB_GC_GUARD(self);
    return Qnil;
}

// Ends the calling fiber's event with this token, if it has one. A name replaces its first.
static VALUE event_s_leave(VALUE klass, VALUE token, VALUE name, VALUE cached)
{
    VALUE thread = rb_thread_current(), self = rb_thread_local_aref(thread, id_innermost);
    struct held_event *held;
    while ((held = held_at(self)) && held->token != token) self = held->outer;
    if (!held) return Qnil;

    if (!NIL_P(name)) events_name(&held->event, name);
    if (RTEST(cached)) held->event.open.flags |= EVENT_CACHED;
    held_end(held);
    rb_thread_local_aset(thread, id_innermost, held_at(held->outer) ? held->outer : Qnil);
    RB_GC_GUARD(self);
    return Qnil;
}

static VALUE event_s_ran_async(VALUE klass, VALUE kind, VALUE name, VALUE nanoseconds, VALUE cached)
{
    struct running_event event;
    if (!events_wanted(kind)) return Qnil;

    prepare(&event, kind, name);
    event.open.duration = NUM2ULL(nanoseconds);
    event.open.flags = EVENT_ASYNC | (RTEST(cached) ? EVENT_CACHED : 0);
    locate(&event);
    begin(&event);
    return end((VALUE)&event);
}

// An event that labels nothing, or nil. It counts once any thread has finished it with a name.
static VALUE event_s_start(VALUE klass, VALUE kind)
{
    if (!events_wanted(kind)) return Qnil;
    VALUE self = held_new(kind, Qnil, false);
    begin(&held_at(self)->event);
    return self;
}

static VALUE event_finish(VALUE self, VALUE name)
{
    events_name(&held_at(self)->event, name);
    held_end(held_at(self));
    return Qnil;
}

static VALUE event_s_wanted_p(VALUE klass, VALUE kind)
{
    return events_wanted(kind) ? Qtrue : Qfalse;
}

static enum sql_dialect dialect_of(VALUE name)
{
    if (name == ID2SYM(rb_intern("postgresql"))) return SQL_POSTGRESQL;
    if (name == ID2SYM(rb_intern("mysql"))) return SQL_MYSQL;
    return name == ID2SYM(rb_intern("sqlite")) ? SQL_SQLITE : SQL_UNKNOWN;
}

// In Shift JIS and its kin, part of a character can look like a backslash or a quote.
static VALUE event_s_sql_shape(VALUE klass, VALUE sql, VALUE dialect)
{
    char shape[LONGEST_SQL_SHAPE];
    Check_Type(sql, T_STRING);
    rb_encoding *encoding = rb_enc_get(sql), *utf8 = rb_utf8_encoding();
    if (encoding != utf8 && encoding != rb_ascii8bit_encoding())
        sql = rb_str_conv_enc_opts(sql, encoding, utf8, ECONV_INVALID_REPLACE | ECONV_UNDEF_REPLACE,
                                   Qnil);
    size_t length =
        sql_shape(RSTRING_PTR(sql), (size_t)RSTRING_LEN(sql), dialect_of(dialect), shape);
    RB_GC_GUARD(sql);
    return rb_enc_interned_str(shape, (long)length, utf8);
}

void events_define(VALUE module)
{
    id_innermost = rb_intern("profiler_event");
    event_symbol = ID2SYM(rb_intern("event"));
    require_symbol = ID2SYM(rb_intern("require"));
    test_symbol = ID2SYM(rb_intern("test"));
    rb_global_variable(&other_name);
    other_name = rb_obj_freeze(rb_usascii_str_new_cstr(EVENT_OTHER_NAME));
    rb_global_variable(&event_class);
    event_class = rb_define_class_under(module, "Event", rb_cObject);
    rb_undef_alloc_func(event_class);
    rb_define_method(event_class, "finish", event_finish, 1);

    rb_ext_ractor_safe(true);
    rb_define_singleton_method(event_class, "wanted?", event_s_wanted_p, 1);
    rb_define_singleton_method(event_class, "sql_shape", event_s_sql_shape, 2);
    rb_define_singleton_method(event_class, "start", event_s_start, 1);
    rb_define_singleton_method(event_class, "enter", event_s_enter, 3);
    rb_define_singleton_method(event_class, "leave", event_s_leave, 3);
    rb_define_singleton_method(event_class, "ran_async", event_s_ran_async, 4);
    rb_define_singleton_method(module, "event", profiler_event, 2);
    rb_ext_ractor_safe(false);
}
