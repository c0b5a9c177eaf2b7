#include "binding/snapshots.h"

#include "binding/tables/tables.h"
#include "os/clock.h"

static VALUE snapshot_class;

static void mark(void *snapshot)
{
    snapshot_mark(snapshot);
}

static void release(void *snapshot)
{
    snapshot_free(snapshot);
    ruby_xfree(snapshot);
}

static size_t size(const void *data)
{
    const struct snapshot *snapshot = data;
    return sizeof *snapshot + (snapshot->taken ? sample_table_used(&snapshot->samples) : 0);
}

static const rb_data_type_t snapshot_type = {
    .wrap_struct_name = "Profiler::Snapshot",
    .function = {.dmark = mark, .dfree = release, .dsize = size},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

VALUE snapshots_new(struct snapshot **snapshot)
{
    return TypedData_Make_Struct(snapshot_class, struct snapshot, &snapshot_type, *snapshot);
}

// rb_intern remembers the ID of a literal, so this is a macro.
#define PUT(hash, key, value) rb_hash_aset(hash, ID2SYM(rb_intern(key)), value)

static VALUE names_of(unsigned bits, const char *const *names)
{
    VALUE found = rb_ary_new();
    for (; bits; bits >>= 1, names++)
        if (bits & 1) rb_ary_push(found, ID2SYM(rb_intern(*names)));
    return found;
}

// Threads can differ in their tick source, and a JIT can start midway. The rarer case, which has
// the higher bit, is the one to tell. Bit 0 stands for none.
static void put_rarest(VALUE facts, ID key, unsigned bits, const char *const *names)
{
    const char *name = NULL;
    for (; bits; bits >>= 1) name = *names++;
    if (name) rb_hash_aset(facts, ID2SYM(key), ID2SYM(rb_intern(name)));
}

// The CPU time that a tick stands for, which is more than was asked for if a timer was coarse.
static void put_tick_periods(VALUE facts, const struct snapshot *snapshot)
{
    uint64_t interval = snapshot->options.interval;
    uint64_t coarse = most(interval, ticks_cpu_timer_resolution());
    unsigned sources = snapshot->samples.tick_sources & ~(1U << TICKS_AUTO);
    PUT(facts, "tick_ns", ULL2NUM(sources == 1U << TICKS_CPU ? coarse : interval));
    if (sources & 1U << TICKS_CPU && coarse > interval) PUT(facts, "coarse_ns", ULL2NUM(coarse));
}

// Each is the nanoseconds from the start, RSS and the size of the heap.
static VALUE sizes_of(const struct sample_table *samples)
{
    const struct vec *readings = &samples->sizes.readings;
    VALUE all = rb_ary_new_capa(readings->count);
    for (uint32_t index = 0; index < readings->count; index++) {
        const struct size_reading *each = vec_at(readings, index);
        rb_ary_push(all, rb_ary_new_from_args(3, ULL2NUM(beyond(each->at, samples->started_at)),
                                              ULL2NUM(each->resident), ULL2NUM(each->heap)));
    }
    return all;
}

static VALUE facts_of(const struct snapshot *snapshot, const struct naming_counts *counts)
{
    static const char *const SOURCES[] = {NULL, "perf", "cpu", "monotonic", "portable"};
    static const char *const CAPTURES[] = {NULL, "job", "signal"};
    static const char *const WARNINGS[] = {
        "no_timer",         "signal_taken",     "too_many_fibers",   "out_of_memory",
        "allocations_lost", "ractor_started",   "no_kernel_sampler", "pauses_untimed",
        "ticks_lost",       "coarse_cpu_clock", "no_retainers"};
    const struct sample_table *samples = &snapshot->samples;

    VALUE facts = vm_hash_new(24);
    PUT(facts, "samples", ULL2NUM(counts->samples));
    PUT(facts, "dropped", ULL2NUM(samples->dropped));
    PUT(facts, "truncated", ULL2NUM(counts->truncated));
    PUT(facts, "skipped_ticks", ULL2NUM(samples->counters.skipped_ticks));
    PUT(facts, "abandoned_walks", ULL2NUM(samples->counters.abandoned_walks));
    PUT(facts, "timeline_dropped", ULL2NUM(samples->timeline_dropped));
    if (snapshot->options.allocation_gap)
        PUT(facts, "allocation_samples", ULL2NUM(samples->allocation_samples));
    if (snapshot->retainers.found) PUT(facts, "pause_ns", ULL2NUM(snapshot->retainers.walk.pause));
    if (snapshot->options.native)
        PUT(facts, "native_fallbacks", ULL2NUM(samples->counters.native_fallbacks));
    PUT(facts, "cost_ns", ULL2NUM(samples->counters.cost));
    PUT(facts, "duration_ns", ULL2NUM(snapshot->ended_at - samples->started_at));
    PUT(facts, "rate", ULL2NUM(counts->cpu ? counts->cpu_samples * SECOND / counts->cpu : 0));
    PUT(facts, "unsampled_ns", ULL2NUM(counts->unsampled));
    if (samples->sizes.readings.count) PUT(facts, "sizes", sizes_of(samples));
    put_tick_periods(facts, snapshot);
    put_rarest(facts, rb_intern("tick_source"), samples->tick_sources, SOURCES);
    put_rarest(facts, rb_intern("capture"), samples->captures, CAPTURES);
    if (samples->warnings) PUT(facts, "warnings", names_of(samples->warnings, WARNINGS));
    return facts;
}

// Returns the Tables and a Hash of facts about the sampling. The snapshot is then spent.
static VALUE snapshot_resolve(VALUE self)
{
    struct snapshot *snapshot = rb_check_typeddata(self, &snapshot_type);
    if (!snapshot->taken) rb_raise(rb_eArgError, "the snapshot is spent");

    struct naming_counts counts = {0};
    VALUE tables = tables_new();
    snapshot_name(snapshot, tables_profile(tables), &counts);
    if (tables_profile(tables)->failed) rb_memerror();

    VALUE facts = facts_of(snapshot, &counts);
    snapshot_free(snapshot);
    RB_GC_GUARD(self);
    return rb_assoc_new(tables, facts);
}

void snapshots_define(VALUE module)
{
    rb_global_variable(&snapshot_class);
    snapshot_class = rb_define_class_under(module, "Snapshot", rb_cObject);
    rb_undef_alloc_func(snapshot_class);
    rb_define_method(snapshot_class, "resolve", snapshot_resolve, 0);
}
