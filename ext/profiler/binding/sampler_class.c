#include "binding/sampler_class.h"

#include <errno.h>

#include "binding/host_hooks.h"
#include "binding/memory/memory_totals.h"
#include "binding/scopes.h"
#include "binding/snapshots.h"
#include "native/binary.h"
#include "native/unwind.h"
#include "os/clock.h"
#include "os/pages.h"
#include "os/ticks.h"
#include "session/process.h"
#include "session/sampler.h"
#include "signal/signal_handler.h"
#include "vm/gc.h"
#include "vm/ractors.h"

static void mark(void *data)
{
    const struct recording *recording = data;
    rb_gc_mark(recording->scope);
    rb_gc_mark(recording->fiber);
    rb_gc_mark(recording->thread);
    rb_gc_mark(recording->labels);
    rb_gc_mark(recording->options.events);
    for (uint32_t index = 0; index < recording->kept.count; index++)
        rb_gc_mark(*(VALUE *)vec_at(&recording->kept, index));
}

// The sampler keeps a running recording alive, so one is freed only when the VM ends.
static void release(void *data)
{
    struct recording *recording = data;
    if (recording->running) {
        process_shut_down();
        return;
    }
    if (recording->kept.items) vec_free(&recording->kept);
    ruby_xfree(recording);
}

static const rb_data_type_t recording_type = {
    .wrap_struct_name = "Profiler::Sampler",
    .function = {.dmark = mark, .dfree = release},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

static struct recording *recording_of(VALUE self)
{
    return rb_check_typeddata(self, &recording_type);
}

// rb_intern remembers the ID of a literal, so these are macros.
#define SYMBOL(name) ID2SYM(rb_intern(name))
#define OPTION(name) rb_hash_fetch(given, SYMBOL(name))

static enum tick_source tick_source_of(VALUE name)
{
    if (name == SYMBOL("perf")) return TICKS_PERF;
    if (name == SYMBOL("cpu")) return TICKS_CPU;
    if (name == SYMBOL("monotonic")) return TICKS_MONOTONIC;
    const char *portable = getenv("PROFILER_PORTABLE_TICKS");
    return portable && strcmp(portable, "1") == 0 ? TICKS_PORTABLE : TICKS_AUTO;
}

static enum capture capture_of(VALUE name)
{
    if (name == SYMBOL("job")) return CAPTURE_JOB;
    return name == SYMBOL("signal") ? CAPTURE_SIGNAL : CAPTURE_AUTO;
}

static enum native native_of(VALUE value)
{
    if (value == SYMBOL("kernel")) return NATIVE_KERNEL;
    return RTEST(value) ? NATIVE_USER : NATIVE_NONE;
}

static uint64_t allocation_gap_of(VALUE allocations, VALUE heap)
{
    if (FIXNUM_P(allocations)) return NUM2ULL(allocations);
    return RTEST(allocations) || RTEST(heap) ? ADAPTIVE_GAP : 0;
}

static VALUE event_kinds_of(VALUE given)
{
    if (!RB_TYPE_P(given, T_ARRAY)) return RTEST(given) ? Qtrue : Qfalse;
    VALUE kinds = rb_ary_new();
    for (long index = 0; index < RARRAY_LEN(given); index++)
        rb_ary_push(kinds, rb_to_symbol(RARRAY_AREF(given, index)));
    return RARRAY_LEN(kinds) ? rb_obj_hide(kinds) : Qfalse;
}

// `given` has every option, already checked.
static struct options options_of(VALUE given)
{
    return (struct options){
        .interval = NUM2ULL(OPTION("interval")) * MICROSECOND,
        .allocation_gap = allocation_gap_of(OPTION("allocations"), OPTION("heap")),
        .events = event_kinds_of(OPTION("events")),
        .heap = RTEST(OPTION("heap")),
        .retainers = RTEST(OPTION("retainers")),
        .native = native_of(OPTION("native")),
        .max_memory = NUM2SIZET(OPTION("max_memory")),
        .max_depth = NUM2INT(OPTION("max_depth")),
        .ticks = tick_source_of(OPTION("ticks")),
        .capture = capture_of(OPTION("capture")),
        .wall = OPTION("mode") == SYMBOL("wall"),
        .follow = OPTION("threads") == SYMBOL("current"),
        .inline_gc = OPTION("gc") == SYMBOL("inline"),
        .timeline = RTEST(OPTION("timeline")),
    };
}

static void raise_unless_started(enum start_status status)
{
    if (status == START_OK) return;
    const char *reason = strerror(errno);
    VALUE error = rb_path2class("Profiler::Error");
    switch (status) {
    case START_NO_JOB:
        rb_raise(error, "other extensions have used up all of Ruby's postponed jobs");
    case START_NO_TIMER:
        rb_raise(error, "cannot create a timer: %s (see `ulimit -i`)", reason);
    case START_NO_PERF:
        rb_raise(rb_path2class("Profiler::UnsupportedError"),
                 "ticks: :perf needs perf_event_open, which failed: %s. It needs the sysctl "
                 "kernel.perf_event_paranoid at 2 or less, and a container that allows the call",
                 reason);
    case START_EXITING:
        rb_raise(error, "the process is exiting");
    default:
        rb_memerror();
    }
}

static VALUE sampler_s_start(VALUE klass, VALUE given)
{
    struct recording *recording;
    Check_Type(given, T_HASH);
    VALUE self = TypedData_Make_Struct(klass, struct recording, &recording_type, recording);
    VALUE labels = OPTION("labels");
    recording->self = self;
    vec_init(&recording->kept, sizeof(VALUE), pages_allocator);
    recording->options = options_of(given);
    recording->labels = RHASH_EMPTY_P(labels) ? Qnil : scopes_with_labels(labels);
    recording->scope = recording->options.follow ? scopes_new(SCOPE_FOLLOW) : Qnil;
    raise_unless_started(sampler_start(recording));
    return self;
}

// A Snapshot, or nil when the recording is not running.
static VALUE cut(VALUE self, enum cut kind)
{
    struct snapshot *snapshot;
    VALUE result = snapshots_new(&snapshot);
    return sampler_cut(recording_of(self), kind, snapshot) ? result : Qnil;
}

static VALUE sampler_peek(VALUE self)
{
    return cut(self, CUT_PEEK);
}

static VALUE sampler_flush(VALUE self)
{
    return cut(self, CUT_FLUSH);
}

static VALUE sampler_stop(VALUE self)
{
    return cut(self, CUT_STOP);
}

static VALUE sampler_discard(VALUE self)
{
    sampler_cut(recording_of(self), CUT_STOP, NULL);
    return Qnil;
}

static VALUE sampler_running_p(VALUE self)
{
    process_after_fork();
    return recording_of(self)->running ? Qtrue : Qfalse;
}

static VALUE sampler_get_totals(VALUE self)
{
    uint64_t wall[STATES];
    sampler_totals(recording_of(self), wall);
    return rb_ary_new_from_args(STATES, ULL2NUM(wall[STATE_RUNNING]), ULL2NUM(wall[STATE_BLOCKED]),
                                ULL2NUM(wall[STATE_GVL_WAIT]), ULL2NUM(wall[STATE_GC]));
}

// [count, nanoseconds] since the last flush, or nil if it does not record that kind.
static VALUE sampler_event_totals(VALUE self, VALUE kind)
{
    const struct recording *recording = recording_of(self);
    Check_Type(kind, T_SYMBOL);
    if (!recording->running || !options_want_event(&recording->options, kind)) return Qnil;

    sampler_lock();
    struct event_kind totals = event_names_totals(&recording->samples.event_names, kind);
    sampler_unlock();
    return rb_assoc_new(ULL2NUM(totals.count), ULL2NUM(totals.time));
}

static VALUE sampler_as_request(VALUE self)
{
    struct options *options = &recording_of(self)->options;
    options->request = options->follow;
    return Qnil;
}

static VALUE sampler_skip_interned(VALUE self)
{
    recording_of(self)->skips_interned = true;
    return Qnil;
}

// Lets go of the objects that it kept alive, and keeps those to come, up to so many bytes.
static VALUE sampler_keep_alive(VALUE self, VALUE bytes)
{
    struct recording *recording = recording_of(self);
    recording->kept_room = NUM2ULL(bytes);
    if (recording->kept.items) vec_free(&recording->kept);
    return Qnil;
}

__attribute__((noinline)) static VALUE yield_for(bool wants_value)
{
    VALUE value = rb_yield_values2(0, NULL);
    return wants_value ? value : Qnil;
}

// Leaves no word on the machine stack that would keep the block's objects alive.
static VALUE sampler_s_run_block(VALUE klass, VALUE wants_value)
{
    VALUE value = yield_for(RTEST(wants_value));
    vm_gc_wipe_stack();
    return value;
}

static VALUE sampler_s_ignore_current_thread(VALUE klass)
{
    sampler_ignore_current_thread();
    return Qnil;
}

static VALUE sampler_s_tick(VALUE klass)
{
    signal_handler_tick_now();
    return Qnil;
}

static VALUE sampler_s_signal_capture_p(VALUE klass)
{
    return signal_handler_walks(CAPTURE_SIGNAL) ? Qtrue : Qfalse;
}

static VALUE sampler_s_shut_down(VALUE klass)
{
    process_shut_down();
    return Qnil;
}

static VALUE sampler_s_perf_p(VALUE klass)
{
    return sampler_has_perf() ? Qtrue : Qfalse;
}

static VALUE sampler_s_kernel_frames_p(VALUE klass)
{
    return sampler_has_kernel_frames() ? Qtrue : Qfalse;
}

static VALUE sampler_s_native_lines_p(VALUE klass)
{
    return binary_reads_files() ? Qtrue : Qfalse;
}

// What was decided when the extension was built.
static VALUE built_features(void)
{
    const struct {
        const char *name;
        bool present;
    } known[] = {
        {"gvl_states", VM_HAS_GVL_EVENTS},
        {"sleeper_classes", VM_WALKS_OTHER_THREADS},
        {"fiber_storage", VM_HAS_FIBER_STORAGE},
        {"allocations_with_ractors", vm_hooks_survive_ractors()},
        {"native_frames", TICKS_HAVE_KERNEL_TIMERS},
        {"native_stacks", unwind_is_available()},
    };
    VALUE features = rb_hash_new();
    for (size_t index = 0; index < sizeof known / sizeof *known; index++)
        rb_hash_aset(features, SYMBOL(known[index].name), known[index].present ? Qtrue : Qfalse);
    return rb_obj_freeze(features);
}

void sampler_class_define(VALUE module)
{
    sampler_init();
    VALUE klass = rb_define_class_under(module, "Sampler", rb_cObject);
    rb_undef_alloc_func(klass);
    rb_define_const(klass, "FEATURES", built_features());
    rb_define_const(klass, "PORTABLE", TICKS_HAVE_KERNEL_TIMERS ? Qfalse : Qtrue);
    rb_define_const(klass, "BUILT_WITH_PERF", TICKS_HAVE_PERF ? Qtrue : Qfalse);
    rb_define_singleton_method(klass, "start", sampler_s_start, 1);
    rb_define_singleton_method(klass, "ignore_current_thread", sampler_s_ignore_current_thread, 0);
    rb_define_singleton_method(klass, "tick", sampler_s_tick, 0);
    rb_define_singleton_method(klass, "signal_capture?", sampler_s_signal_capture_p, 0);
    rb_define_singleton_method(klass, "shut_down", sampler_s_shut_down, 0);
    rb_define_singleton_method(klass, "perf?", sampler_s_perf_p, 0);
    rb_define_singleton_method(klass, "kernel_frames?", sampler_s_kernel_frames_p, 0);
    rb_define_singleton_method(klass, "native_lines?", sampler_s_native_lines_p, 0);
    rb_define_singleton_method(klass, "run_block", sampler_s_run_block, 1);
    rb_define_method(klass, "skip_interned", sampler_skip_interned, 0);
    rb_define_method(klass, "keep_alive", sampler_keep_alive, 1);
    rb_define_method(klass, "peek", sampler_peek, 0);
    rb_define_method(klass, "flush", sampler_flush, 0);
    rb_define_method(klass, "stop", sampler_stop, 0);
    rb_define_method(klass, "discard", sampler_discard, 0);
    rb_define_method(klass, "running?", sampler_running_p, 0);
    rb_define_method(klass, "totals", sampler_get_totals, 0);
    rb_define_method(klass, "event_totals", sampler_event_totals, 1);
    rb_define_method(klass, "as_request", sampler_as_request, 0);
    host_hooks_define(klass);
    memory_totals_define(klass);
}
