#include "signal/signal_handler.h"

#include "hooks/gc_events.h"
#include "hooks/thread_events.h"
#include "os/fault_guard.h"
#include "os/interrupt.h"
#include "samples/lost_ticks.h"
#include "samples/size_samples.h"
#include "samples/stack_walk.h"
#include "signal/tick_sample.h"
#include "threads/gvl_history.h"
#include "timers/thread_timers.h"
#include "timers/wait_poller.h"
#include "vm/frames.h"
#include "vm/gc.h"
#include "vm/job.h"
#include "vm/scheduler.h"

bool signal_handler_walks(enum capture asked)
{
    return asked != CAPTURE_JOB && vm_walks_in_handler();
}

static void count_tick(struct thread *thread, enum activity activity, const ucontext_t *interrupt)
{
    if (activity != ACTIVITY_AWAY) pending_ticks_add(&thread->ticks, activity);
    if (!recordings.demands.native) return;

    thread_drain_kernel(thread);
    if (!native_frames_capture(&thread->natives, activity, interrupt))
        pending_ticks_count(&thread->ticks, (struct counters){.native_fallbacks = 1});
}

static bool request_job(struct thread *thread, enum jit jit, const ucontext_t *interrupt)
{
    if (!vm_job_request(interrupt_pc(interrupt))) return false;
    pending_ticks_await_job(&thread->ticks, jit);
    return true;
}

// With no hook to time them, GC and work without the GVL get the CPU time since the last tick.
// Where the kernel's samples stand for the time between, this tick stands for only its own period.
static void time_by_tick(struct thread *thread, enum activity activity, uint64_t now)
{
    thread_advance(thread, now);
    uint64_t cpu = clock_cpu(LOAD(thread->tid));
    if (thread->natives.kernel.period)
        thread_time_add_cpu(&thread->time, beyond(cpu, thread_timers_real_period(thread)));
    thread_time_add_cpu_as(&thread->time, cpu, activity);

    // The end of a polled wait reads the clock too, and leaves the time before it to the next tick.
    if (!VM_HAS_GVL_EVENTS && !thread->natives.kernel.period && !thread->ticks.job_requested)
        unassigned_claim_cpu(&thread->time.unassigned, activity);
}

static void tick_without_gvl(struct thread *thread, const ucontext_t *interrupt, uint64_t now)
{
    pending_ticks_add(&thread->ticks, ACTIVITY_AWAY);
    if ((!VM_HAS_GVL_EVENTS || recordings.demands.native) && sampler_try_lock()) {
        bool is_recorded = thread_period(thread) && !interrupt_was_on_alternate_stack(interrupt);
        if (is_recorded && !VM_HAS_GVL_EVENTS) {
            time_by_tick(thread, ACTIVITY_AWAY, now);
            wait_poller_note_away_tick(now);
        }
        if (is_recorded) count_tick(thread, ACTIVITY_AWAY, interrupt);
        sampler_unlock();
    }
    // A thread that finds an interrupt pending carries on after saying that it gives up the GVL.
    // Only a job can tell for sure.
    if (VM_WALKS_OTHER_THREADS && LOAD(thread->ticks.counts[ACTIVITY_AWAY]) > 1 &&
        gvl_history_current() == thread && thread_time_state(&thread->time) != THREAD_QUEUED &&
        vm_may_hold_gvl())
        vm_job_request(interrupt_pc(interrupt));
}

static bool tick_in_gc(struct thread *thread, enum gc_phase phase, const ucontext_t *interrupt,
                       uint64_t now)
{
    if (gc_events_are_hooked()) {
        enum activity activity = thread_time_activity_at(&thread->time, now);
        if (activity == ACTIVITY_HELD) return false;
        thread_advance(thread, now); // in case the hook is lost before the pause ends
        count_tick(thread, activity, interrupt);
        return true;
    }
    enum activity activity = phase == GC_MARKING ? ACTIVITY_MARKING : ACTIVITY_SWEEPING;
    thread_time_change(&thread->time, EVENT_NOT_COLLECTING, now);
    time_by_tick(thread, activity, now);
    count_tick(thread, activity, interrupt);
    // The job finds what set the pause off, and harms only compiled code.
    if (!signal_handler_walks(recordings.demands.capture) || !jit_is_on())
        request_job(thread, thread->ticks.jit, interrupt);
    return true;
}

// Twice with no switch between means that an exception kept a switch from being reported.
static void tick_between_fibers(struct thread *thread, const ucontext_t *interrupt)
{
    uint32_t next_switch = thread->fiber.switches + 1;
    if (thread->unreported_switch == next_switch) request_job(thread, JIT_NONE, interrupt);
    thread->unreported_switch = next_switch;
}

// On Ruby 3.1 the job comes first for a thread that has no signal stack of ours yet, and for a wait
// that has just ended, whose time this tick would otherwise take.
static bool can_walk(void)
{
    return signal_handler_walks(recordings.demands.capture) && fault_guard_is_installed() &&
           (VM_HAS_GVL_EVENTS || (thread_events_self_is_protected() && !wait_poller_asked_at()));
}

// The sample's weight ends at the tick, not at the job: a long C call delays the job, and would
// otherwise get the time before it as well as its own.
static bool tick_in_ruby(struct thread *thread, const ucontext_t *interrupt, uint64_t now)
{
    enum jit jit = jit_at(interrupt_pc(interrupt));
    bool in_handler = can_walk();
    if (in_handler && stack_walk_is_between_fibers(thread)) {
        tick_between_fibers(thread, interrupt);
        return false;
    }
    if (!in_handler && !request_job(thread, jit, interrupt)) return false;

    thread_time_change(&thread->time, EVENT_NOT_COLLECTING, now);
    thread_advance(thread, now);
    lost_ticks_found(thread);
    uint64_t start = thread_read_cpu_in_sample(thread, now);
    count_tick(thread, ACTIVITY_HELD, interrupt);
    if (in_handler) tick_sample_take(thread, jit, CAPTURE_SIGNAL, start);
    if (in_handler && !VM_HAS_GVL_EVENTS) wait_poller_note_run(thread);
    return true;
}

static bool holds_gvl(const struct thread *thread)
{
    if (!VM_HAS_GVL_EVENTS) return vm_may_hold_gvl();
    return thread_state_has_gvl(thread_time_state(&thread->time)) &&
           gvl_history_current() == thread && vm_may_hold_gvl();
}

static bool tick_with_gvl(struct thread *thread, const ucontext_t *interrupt, uint64_t now)
{
    if (interrupt_was_on_alternate_stack(interrupt) || !sampler_try_lock()) return false;

    enum gc_phase phase = vm_gc_phase();
    bool taken = thread_period(thread) &&
                 (phase != GC_IDLE
                      ? tick_in_gc(thread, phase, interrupt, now)
                      : now >= thread->ticks.skip_until && tick_in_ruby(thread, interrupt, now));
    sampler_unlock();
    return taken;
}

void signal_handler_on_tick(ucontext_t *interrupt)
{
    struct thread *thread = thread_self();
    if (!thread || !thread_period(thread)) return;

    thread_timers_on_tick(thread);
    uint64_t now = clock_now();
    if (!holds_gvl(thread))
        tick_without_gvl(thread, interrupt, now);
    else if (!tick_with_gvl(thread, interrupt, now))
        pending_ticks_skip(&thread->ticks);
    if (!interrupt_was_on_alternate_stack(interrupt)) size_samples_take(now);
}

void signal_handler_tick_now(void)
{
    const struct thread *thread = thread_self();
    if (!thread || !thread_period(thread)) return;

    while (clock_now() < thread->ticks.skip_until) continue;
    tick_signal_raise();
}
