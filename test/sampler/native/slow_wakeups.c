// Holds up a native thread in the middle of waking a Ruby thread, where it has the VM's locks.
#include <ruby.h>
#include <ruby/thread.h>
#include <stdatomic.h>
#include <unistd.h>

#ifdef RUBY_INTERNAL_THREAD_EVENT_READY

static atomic_int begun, ended;

static void on_ready(rb_event_flag_t event, const rb_internal_thread_event_data_t *data, void *none)
{
    if (ruby_native_thread_p()) return;
    begun++;
    usleep(50000);
    ended++;
}

// Keeps the GVL meanwhile.
static VALUE await_wakeup(VALUE self)
{
    while (!begun) usleep(100);
    return Qnil;
}

static VALUE in_wakeup(VALUE self)
{
    return begun == ended ? Qfalse : Qtrue;
}

void Init_slow_wakeups(void)
{
    rb_internal_thread_add_event_hook(on_ready, RUBY_INTERNAL_THREAD_EVENT_READY, NULL);
    rb_define_global_function("await_wakeup", await_wakeup, 0);
    rb_define_global_function("in_wakeup?", in_wakeup, 0);
}

#endif
