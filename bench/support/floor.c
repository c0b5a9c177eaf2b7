// The least that any profiler could cost: the gem's own timer with an empty handler, or with one
// that only reads the stack, and hooks that do nothing.
#include <ruby.h>
#include <ruby/debug.h>
#include <ruby/thread.h>
#include <stdatomic.h>

#include "os/clock.h"
#include "os/fault_guard.h"
#include "os/tick_signal.h"
#include "os/ticks.h"

enum { DEPTH = 4096, MOST_THREADS = 256 };

static struct ticker tickers[MOST_THREADS];
static volatile long started;
static atomic_long ticks;
static volatile bool walks;

static void walk(void *unused)
{
    static VALUE frames[DEPTH];
    static int lines[DEPTH];
    rb_profile_frames(0, DEPTH, frames, lines);
}

// Without the guard, the walk would now and then crash the benchmark.
static void on_tick(ucontext_t *interrupt)
{
    ticks++;
    for (long index = 0; index < started; index++) ticker_take_up_period(&tickers[index]);
    if (walks && !rb_during_gc()) fault_guard_run(walk, NULL);
}

// Takes the threads' native ids, whether to read their stacks, and whether to use the CPU timer.
static VALUE start(VALUE self, VALUE threads, VALUE reads, VALUE cpu_timer)
{
    ticks = 0;
    walks = RTEST(reads);
    fault_guard_install();
    if (RARRAY_LEN(threads) > MOST_THREADS) rb_raise(rb_eArgError, "too many threads");
    tick_signal_install(on_tick);

    enum tick_source source = RTEST(cpu_timer) ? TICKS_CPU : TICKS_AUTO;
    for (long index = 0; index < RARRAY_LEN(threads); index++)
        if (!ticker_set(&tickers[index], NUM2INT(RARRAY_AREF(threads, index)), source, MILLISECOND))
            rb_sys_fail("ticker");
    started = RARRAY_LEN(threads);
    return Qnil;
}

static VALUE stop(VALUE self)
{
    started = 0;
    for (int index = 0; index < MOST_THREADS; index++)
        ticker_set(&tickers[index], 0, TICKS_AUTO, 0);
    return LONG2NUM(ticks);
}

#ifdef RUBY_INTERNAL_THREAD_EVENT_READY
static void on_gvl(rb_event_flag_t event, const rb_internal_thread_event_data_t *data, void *unused)
{
}

// For good, as the gem's own hook is.
static VALUE hook_gvl(VALUE self)
{
    static bool hooked;
    if (!hooked)
        rb_internal_thread_add_event_hook(on_gvl,
                                          (RUBY_INTERNAL_THREAD_EVENT_READY) |
                                              (RUBY_INTERNAL_THREAD_EVENT_RESUMED) |
                                              (RUBY_INTERNAL_THREAD_EVENT_SUSPENDED),
                                          NULL);
    hooked = true;
    return Qnil;
}
#else
#define hook_gvl rb_f_notimplement
#endif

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
    rb_define_singleton_method(module, "start", start, 3);
    rb_define_singleton_method(module, "stop", stop, 0);
    rb_define_singleton_method(module, "hook_gvl", hook_gvl, 0);
    rb_define_singleton_method(module, "hook_allocations", hook_allocations, 1);
}
