#include "vm/scheduler.h"

#include <errno.h>
#include <ruby/debug.h>
#include <ruby/thread.h>

#if VM_VERSION < 400
int ruby_thread_has_gvl_p(void); // exported by every build, but in no header
#endif

static const struct vm_thread_hooks *thread_hooks;
static ID value_key, id_read, id_write;
static VALUE fiber_class, value_symbol;

static void reserve_tag(void);

void vm_threads_init(void)
{
    reserve_tag();
    value_key = rb_intern("__profiler_scope__");
    value_symbol = ID2SYM(value_key);
    id_read = rb_intern("[]");
    id_write = rb_intern("[]=");
    rb_global_variable(&fiber_class);
    fiber_class = rb_path2class("Fiber");
}

static VALUE call_thread_hook(VALUE event)
{
    if (event == RUBY_EVENT_FIBER_SWITCH)
        thread_hooks->fiber_entered();
    else if (event == RUBY_EVENT_THREAD_BEGIN)
        thread_hooks->thread_began();
    else
        thread_hooks->thread_ending();
    return Qnil;
}

static unsigned in_thread_hooks;
static _Thread_local unsigned own_thread_hooks;

static VALUE leave_thread_hook(VALUE unused)
{
    in_thread_hooks--;
    own_thread_hooks--;
    return Qnil;
}

static void on_thread_event(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE owner)
{
    int saved_errno = errno;
    if (VM_VERSION >= 400) {
        call_thread_hook(event);
    } else {
        in_thread_hooks++;
        own_thread_hooks++;
        rb_ensure(call_thread_hook, event, leave_thread_hook, Qnil);
    }
    errno = saved_errno;
}

bool vm_others_are_in_hooks(void)
{
    return in_thread_hooks > own_thread_hooks;
}

void vm_forget_others_in_hooks(void)
{
    in_thread_hooks = own_thread_hooks;
}

void vm_watch_threads(const struct vm_thread_hooks *hooks)
{
    if (thread_hooks) return;
    thread_hooks = hooks;
    rb_add_event_hook(on_thread_event,
                      RUBY_EVENT_THREAD_BEGIN | RUBY_EVENT_THREAD_END | RUBY_EVENT_FIBER_SWITCH,
                      Qnil);
}

#if VM_VERSION >= 303

static rb_internal_thread_specific_key_t tag_key = -1;

static VALUE create_tag_key(VALUE unused)
{
    tag_key = rb_internal_thread_specific_key_create();
    return Qnil;
}

static VALUE go_without(VALUE unused, VALUE error)
{
    return Qnil;
}

// Ruby refuses once a second Ractor exists, so this is done as early as it can be.
static void reserve_tag(void)
{
    rb_rescue2(create_tag_key, Qnil, go_without, Qnil, rb_eThreadError, (VALUE)0);
}

void vm_thread_tag(VALUE thread, void *tag)
{
    if (tag_key >= 0) rb_internal_thread_specific_set(thread, tag_key, tag);
}

#define READY_TAG(data)                                                                            \
    (tag_key < 0 ? NULL : rb_internal_thread_specific_get((data)->thread, tag_key))

#else

static void reserve_tag(void)
{
}

void vm_thread_tag(VALUE thread, void *tag)
{
}

#define READY_TAG(data) gvl_hooks->own_tag()

#endif

#if VM_HAS_GVL_EVENTS

static const struct vm_gvl_hooks *gvl_hooks;

static void on_gvl_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *data,
                         void *unused)
{
    int saved_errno = errno;
    if (event == (RUBY_INTERNAL_THREAD_EVENT_READY))
        gvl_hooks->ready(READY_TAG(data));
    else if (event == (RUBY_INTERNAL_THREAD_EVENT_RESUMED))
        gvl_hooks->resumed();
    else if (event == (RUBY_INTERNAL_THREAD_EVENT_SUSPENDED))
        gvl_hooks->suspended();
    else
        gvl_hooks->exited();
    if (errno != saved_errno) errno = saved_errno; // a write would dirty one more cache line
}

void vm_watch_gvl(const struct vm_gvl_hooks *hooks)
{
    if (gvl_hooks) return;
    gvl_hooks = hooks;
    rb_internal_thread_add_event_hook(
        on_gvl_event,
        (RUBY_INTERNAL_THREAD_EVENT_READY) | (RUBY_INTERNAL_THREAD_EVENT_RESUMED) |
            (RUBY_INTERNAL_THREAD_EVENT_SUSPENDED) | (RUBY_INTERNAL_THREAD_EVENT_EXITED),
        NULL);
}

#else

void vm_watch_gvl(const struct vm_gvl_hooks *hooks)
{
}

#endif

// A finished thread's native thread may be cached, still pointing at the dead one's stack.
bool vm_has_stack(void)
{
    return ruby_native_thread_p();
}

bool vm_may_hold_gvl(void)
{
    return vm_has_stack() && ruby_thread_has_gvl_p();
}

static VALUE call_own(VALUE *method, VALUE owner, const char *name, int count,
                      const VALUE *receiver_and_arguments)
{
    if (!*method) {
        *method = rb_funcall(owner, rb_intern("instance_method"), 1, ID2SYM(rb_intern(name)));
        rb_gc_register_mark_object(*method);
    }
    return rb_funcallv(*method, rb_intern("bind_call"), count, receiver_and_arguments);
}

VALUE vm_thread_list(void)
{
    return rb_funcall(rb_cThread, rb_intern("list"), 0);
}

VALUE vm_thread_name(VALUE thread)
{
    static VALUE method;
    return call_own(&method, rb_cThread, "name", 1, &thread);
}

os_tid vm_thread_id(VALUE thread)
{
    // After a fork, Ruby 3.1 and 3.2 still give the main thread's id in the parent.
    if (thread == rb_thread_main() && os_main_thread_id()) return os_main_thread_id();

    static VALUE method;
    VALUE id = call_own(&method, rb_cThread, "native_thread_id", 1, &thread);
    return FIXNUM_P(id) ? (os_tid)FIX2LONG(id) : 0;
}

bool vm_thread_is_alive(VALUE thread)
{
    static VALUE method;
    return RTEST(call_own(&method, rb_cThread, "alive?", 1, &thread));
}

bool vm_thread_is_runnable(VALUE thread)
{
    static VALUE method;
    return !RTEST(call_own(&method, rb_cThread, "stop?", 1, &thread));
}

VALUE vm_backtrace(VALUE thread_or_fiber, int limit)
{
    static VALUE methods[2];
    bool is_fiber = RTEST(rb_obj_is_fiber(thread_or_fiber));
    VALUE arguments[] = {thread_or_fiber, INT2FIX(0), INT2FIX(limit)};
    return call_own(&methods[is_fiber], is_fiber ? fiber_class : rb_cThread, "backtrace_locations",
                    3, arguments);
}

// The value is kept twice: Thread#[] is quick and can be read for another thread, while only
// Fiber[] is inherited.
VALUE vm_thread_fiber_value(VALUE thread)
{
    return rb_thread_local_aref(thread, value_key);
}

void vm_set_thread_fiber_value(VALUE thread, VALUE value)
{
    if (!RB_OBJ_FROZEN(thread)) rb_thread_local_aset(thread, value_key, value);
}

VALUE vm_fiber_value(void)
{
    VALUE thread = rb_thread_current();
    VALUE value = vm_thread_fiber_value(thread);
    if (!VM_HAS_FIBER_STORAGE || !NIL_P(value)) return value;

    value = rb_funcallv(fiber_class, id_read, 1, &value_symbol);
    if (!NIL_P(value)) vm_set_thread_fiber_value(thread, value);
    return value;
}

void vm_set_fiber_value(VALUE value, bool passed_on)
{
    vm_set_thread_fiber_value(rb_thread_current(), value);
    if (VM_HAS_FIBER_STORAGE && passed_on)
        rb_funcallv(fiber_class, id_write, 2, (VALUE[]){value_symbol, value});
}
