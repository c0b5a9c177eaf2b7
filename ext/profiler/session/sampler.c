#include "session/sampler.h"

#include <errno.h>

#include "hooks/allocations.h"
#include "hooks/fiber_events.h"
#include "hooks/gc_events.h"
#include "hooks/gvl_events.h"
#include "hooks/live_heap.h"
#include "hooks/thread_events.h"
#include "os/fault_guard.h"
#include "samples/background_waits.h"
#include "samples/checkpoint.h"
#include "samples/cpu_waits.h"
#include "samples/lost_ticks.h"
#include "samples/stack_walk.h"
#include "samples/suspended_fibers.h"
#include "samples/wait_samples.h"
#include "session/process.h"
#include "signal/postponed_job.h"
#include "signal/signal_handler.h"
#include "threads/gvl_history.h"
#include "timers/thread_timers.h"
#include "vm/frames.h"
#include "vm/gc.h"
#include "vm/job.h"
#include "vm/ractors.h"
#include "vm/scheduler.h"

static void mark_all(void *unused)
{
    // ObjectSpace.dump_all and its kin call this too, and may run any Ruby code at each mark.
    if (!rb_during_gc()) return;
    allocations_mark();
    sampler_lock();
    live_heap_mark();
    recordings_mark();
    threads_mark();
    suspended_fibers_mark();
    gvl_history_mark();
    sampler_unlock();
}

static void on_vm_teardown(void *unused)
{
    process_shut_down();
}

// Not write-barrier protected, since handles are stored where no barrier can run.
static const rb_data_type_t root_type = {
    .wrap_struct_name = "Profiler sampler",
    .function = {.dmark = mark_all, .dfree = on_vm_teardown},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

void sampler_init(void)
{
    vm_frames_init();
    vm_threads_init();
    vm_gc_init();
    vm_note_main_ractor();
    recordings_init();
    thread_timers_init();
    live_heap_init(allocations_drain);
    rb_gc_register_mark_object(rb_data_typed_object_wrap(0, &recordings, &root_type));
    process_watch();
}

// Comes before a change to the recordings, so that those which lost something are the ones told.
static void check_hooks(void)
{
    gc_events_check_hook();
    allocations_check_hook();
}

static void update_hooks(void)
{
    gc_events_update();
    allocations_update();
}

static void after_removal(const struct recording *recording)
{
    if (recording->options.follow) fiber_events_close_scope(recording->scope);
    sampler_lock();
    uint64_t start = clock_now();
    suspended_fibers_sweep(false);
    recordings_tidy();
    lost_ticks_after_own_work(start);
    sampler_unlock();
    update_hooks();
}

bool sampler_has_perf(void)
{
    sampler_lock();
    bool opened = ticks_perf_is_allowed();
    int error = errno;
    sampler_unlock();
    errno = error;
    return opened;
}

bool sampler_has_kernel_frames(void)
{
    struct kernel_sampler kernel = {0};
    sampler_lock();
    bool opened = kernel_sampler_set(&kernel, os_thread_id(), SECOND);
    kernel_sampler_set(&kernel, 0, 0);
    sampler_unlock();
    return opened && kernel_shows_symbols();
}

static enum start_status install(const struct options *options)
{
    if (!vm_job_install(postponed_job_run)) return START_NO_JOB;
    if (options->ticks == TICKS_PERF && !sampler_has_perf()) return START_NO_PERF;
    if (signal_handler_walks(options->capture)) fault_guard_install();
    if (options->native) native_frames_prepare();
    thread_events_protect_self();
    gvl_events_watch();
    return START_OK;
}

// The last sites may be from before the recording, and it must get nothing of that time.
static void forget_sites(const struct recording *recording, struct thread *self)
{
    thread_swap_time(self, NULL);
    if (recording->options.follow) return;
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        thread_swap_time(thread, NULL);
}

static enum start_status add_recording(struct recording *recording, struct thread *self)
{
    const struct options *options = &recording->options;
    if (!stack_walk_reserve(options->max_depth)) return START_NO_MEMORY;

    tick_signal_install(signal_handler_on_tick);
    thread_timers_reclaim_signal();
    thread_timers_prepare(self, options);

    uint64_t now = clock_now();
    enum tick_source ticks = recordings.demands.ticks;
    if (options->follow)
        checkpoint_thread(self, now, true);
    else
        checkpoint_recording(recording, now);
    forget_sites(recording, self);

    if (!LOAD(recordings.active)) wait_samples_forget_load();
    recordings_add(recording, now);
    if (options->follow) scope_at(recording->scope)->recording = recording;
    thread_timers_update(self, now);
    int error = errno;
    thread_timers_update_all(!options->follow || ticks != recordings.demands.ticks, now);
    wait_samples_note_held(self, now);
    stack_walk_remember(self, options->max_depth);
    if (options->wall) cpu_waits_begin(self);
    if (!self->timer.failed) return START_OK;

    thread_timers_remove_recording(recording, now);
    errno = error;
    return START_NO_TIMER;
}

enum start_status sampler_start(struct recording *recording)
{
    process_after_fork();
    if (recordings.shut_down) return START_EXITING;

    check_hooks();
    process_watch_threads();
    struct thread *self = thread_events_self();
    if (!self) return START_NO_MEMORY;
    enum start_status status = install(&recording->options);
    if (status != START_OK) return status;

    if (recording->options.follow) {
        fiber_events_switch(self, rb_fiber_current(), fiber_events_chain());
        fiber_events_open_scope(recording->scope);
        recording->fiber = self->fiber.value;
        recording->thread = self->identity;
    } else {
        thread_events_reap();
        checkpoint_prepare(recording);
    }
    allocations_drain();
    sampler_lock();
    status = add_recording(recording, self);
    sampler_unlock();

    int error = errno;
    if (status == START_OK)
        update_hooks();
    else
        after_removal(recording);
    errno = error;
    return status;
}

static void prepare(const struct recording *recording)
{
    process_after_fork();
    if (!recording->running) return;
    if (!recording->options.follow || !VM_REPORTS_EVERY_THREAD_END) thread_events_reap();
    checkpoint_prepare(recording);
    allocations_drain();
}

void sampler_totals(struct recording *recording, uint64_t *wall)
{
    prepare(recording);
    sampler_lock();
    if (recording->running) checkpoint_recording(recording, clock_now());
    memcpy(wall, recording->samples.wall, sizeof recording->samples.wall);
    if (recording->running) background_waits_subtract(recording, wall, false);
    sampler_unlock();
}

// Asked once, since that can take 50 microseconds.
static bool cpu_clock_is_coarse(void)
{
    static enum { UNKNOWN, FINE, COARSE } known;
    if (known == UNKNOWN) known = clock_cpu_is_coarse() ? COARSE : FINE;
    return known == COARSE;
}

static void complete_samples(struct recording *recording, enum cut cut, uint64_t now)
{
    struct sample_table *samples = &recording->samples;
    thread_timers_reclaim_signal();
    checkpoint_recording(recording, now);
    if (cut == CUT_STOP) background_waits_subtract(recording, samples->wall, true);
    bool walks = signal_handler_walks(recordings.demands.capture);
    samples->captures |= 1U << (walks ? CAPTURE_SIGNAL : CAPTURE_JOB);
    if (cpu_clock_is_coarse()) samples->warnings |= WARNING_COARSE_CPU_CLOCK;
}

bool sampler_cut(struct recording *recording, enum cut cut, struct snapshot *snapshot)
{
    process_after_fork();
    check_hooks();
    // A thread of our own flushes again and again, and must not stop the program for a full GC.
    const struct thread *self = thread_self();
    if (snapshot && recording->running && recording->options.heap)
        live_heap_survey(recording, cut == CUT_STOP || !self || !self->timer.ignored);
    if (snapshot && recording->running && recording->options.retainers)
        retainers_find(&snapshot->retainers, recording);
    prepare(recording);
    if (!recording->running) return false;

    sampler_lock();
    uint64_t now = clock_now();
    complete_samples(recording, cut, now);
    if (snapshot && snapshot->retainers.found)
        sample_table_clear_inuse(&recording->samples); // its objects are named one by one
    else if (snapshot && recording->options.heap)
        live_heap_report(recording);
    if (snapshot) snapshot_take(snapshot, recording, cut == CUT_PEEK, now);
    if (cut == CUT_STOP)
        thread_timers_remove_recording(recording, now);
    else
        recordings_tidy();
    lost_ticks_after_own_work(now);
    sampler_unlock();

    if (cut == CUT_STOP)
        after_removal(recording);
    else
        update_hooks();
    return true;
}

void sampler_lend_signal(void)
{
    sampler_lock();
    thread_timers_lend_signal();
    sampler_unlock();
}

void sampler_take_signal_back(void)
{
    sampler_lock();
    thread_timers_take_signal_back();
    sampler_unlock();
}

void sampler_ignore_current_thread(void)
{
    process_watch_threads();
    struct thread *self = thread_events_self();
    if (!self) return;

    sampler_lock();
    thread_timers_ignore(self, clock_now());
    sampler_unlock();
}

// A collection since the fork found nothing recording, and so did not arm the heap's finalizer.
void sampler_after_fork(void)
{
    process_after_fork();
    update_hooks();
}

void sampler_note_ractors(bool present)
{
    if (vm_has_other_ractors() == present) return;
    sampler_lock();
    vm_note_other_ractors(present);
    for (struct recording *each = NULL;
         !vm_allocation_hook_is_safe() && (each = recordings_next(each));)
        if (each->options.allocation_gap) each->samples.warnings |= WARNING_RACTOR_STARTED;
    sampler_unlock();
    update_hooks();
    process_wait_for_others();
}
