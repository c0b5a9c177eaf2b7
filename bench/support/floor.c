// The least that any profiler could cost: the gem's own timer with an empty handler, or with one
// that only reads the stack.
#include <ruby.h>
#include <ruby/debug.h>

#include "os/clock.h"
#include "os/ticks.h"

enum { DEPTH = 4096 };

static struct ticker ticker;
static volatile long ticks;
static volatile bool walks;

static void on_tick(ucontext_t *interrupt)
{
    static VALUE frames[DEPTH];
    static int lines[DEPTH];
    ticks++;
    if (walks && !rb_during_gc()) rb_profile_frames(0, DEPTH, frames, lines);
}

static VALUE start(VALUE self, VALUE walk)
{
    ticks = 0;
    walks = RTEST(walk);
    if (!ticks_install(on_tick) || !ticker_set(&ticker, os_thread_id(), TICKS_AUTO, MILLISECOND))
        rb_sys_fail("ticker");
    return Qnil;
}

static VALUE stop(VALUE self)
{
    ticker_set(&ticker, os_thread_id(), TICKS_AUTO, 0);
    return LONG2NUM(ticks);
}

static void on_allocation(VALUE data, rb_trace_arg_t *event)
{
}

static VALUE hook_allocations(VALUE self, VALUE on)
{
    rb_event_hook_func_t hook = (rb_event_hook_func_t)(void (*)(void))on_allocation;
    if (RTEST(on))
        rb_add_event_hook2(hook, RUBY_INTERNAL_EVENT_NEWOBJ, Qnil,
                           RUBY_EVENT_HOOK_FLAG_SAFE | RUBY_EVENT_HOOK_FLAG_RAW_ARG);
    else
        rb_remove_event_hook(hook);
    return Qnil;
}

RUBY_FUNC_EXPORTED void Init_floor(void)
{
    VALUE module = rb_define_module("Floor");
    rb_define_singleton_method(module, "start", start, 1);
    rb_define_singleton_method(module, "stop", stop, 0);
    rb_define_singleton_method(module, "hook_allocations", hook_allocations, 1);
}
