#include "signal/signal_handler.h"

#include "hooks/fiber_events.h"
#include "hooks/gc_events.h"
#include "hooks/gvl_events.h"
#include "hooks/thread_events.h"
#include "os/clock.h"
#include "os/fault_guard.h"
#include "os/interrupt.h"
#include "threads/gvl_history.h"
#include "threads/native_frames.h"
#include "timers/thread_timers.h"
#include "timers/wait_poller.h"
#include "vm/frames.h"
#include "vm/jit.h"
#include "vm/job.h"
#include "vm/scheduler.h"

// After a sample, ticks are skipped for this many times its cost: at most a tenth of the time.
enum { REST_FACTOR = 9 };

bool capture_takes_handler(enum capture capture, bool native)
{
    if (!VM_WALKS_IN_HANDLER) return false;
    if (capture != CAPTURE_AUTO) return capture == CAPTURE_SIGNAL;
    return vm_frames_are_fenced() || jit_is_on() || native;
}

bool capture_is_in_handler(void)
{
    return capture_takes_handler(recordings.demands.capture, recordings.demands.native);
}

// A thread that has switched fibers has a Fiber object for each, so this never allocates one.
static bool is_between_fibers(const struct thread *thread)
{
    return thread->fiber && thread->fiber != rb_fiber_current();
}

bool capture_own_stack(const struct sample *sample, struct thread *thread, struct walk *walk)
{
    return vm_has_stack() && !is_between_fibers(thread) &&
           stacks_walk(thread, sample->max_depth, MARK_NONE, false, walk) == WALKED;
}

// One slow sample may be a page fault or a preemption, so it takes two in a row to slow the rate.
static void rest_after(struct thread *thread, uint64_t start)
{
    uint64_t end = clock_now(), cost = end - start;
    thread->rest_until = end + REST_FACTOR * least(cost, thread->last_cost);
    thread_count_cost(thread, cost);
    thread->last_cost = cost;
}

// Pays for what earlier ticks found the thread doing where its stack could not be read.
static void pay_unseen(struct sample *sample, struct thread *thread, const struct walk *walk)
{
    if (!gc_events_are_hooked())
        for (enum gc_phase phase = 0; phase < GC_PHASES; phase++)
            if (thread->account.gc[phase])
                ledger_pay_gc(sample, thread, sample_site(sample, walk->stack), phase);

    if (!VM_HAS_GVL_EVENTS && thread->account.away)
        wait_poller_pay_away(sample, thread,
                             ledger_absent_site(sample, thread, walk, MARK_WITHOUT_GVL));
}

// A walk that fails leaves the time in the account, for the next one.
static void take_sample(struct thread *thread, enum mark jit, enum capture capture, uint64_t start)
{
    struct sample sample;
    struct walk walk;
    if (!sample_begin_thread(&sample, thread)) {
        account_reset(&thread->account);
        thread_forget_ticks(thread);
        return;
    }
    bool in_handler = capture == CAPTURE_SIGNAL;
    enum walk_result result = stacks_walk(thread, sample.max_depth, jit, in_handler, &walk);
    if (result == WALKED) {
        pay_unseen(&sample, thread, &walk);
        if (thread->ticks) ledger_pay_tick(&sample, thread, &walk);
    }
    thread_forget_ticks(thread);
    thread->counters.abandoned_walks += result == WALK_ABANDONED;
    gvl_note_tick(thread_timers_real_period(thread));
    rest_after(thread, start);
    sample_end(&sample, thread, capture);
    thread_timers_note_sample(thread);
}

static bool request_job(struct thread *thread, const ucontext_t *interrupt)
{
    if (!vm_job_request(interrupt_pc(interrupt))) return false;
    thread->job_pending = true;
    return true;
}

// With no hook to time them, GC and work without the GVL get the CPU time since the last tick.
static void move_last_tick_to(struct thread *thread, uint64_t *kind, uint64_t now)
{
    ledger_advance(thread, now);
    uint64_t spent = least(ledger_read_cpu(thread), thread->account.held);
    thread->account.held -= spent;
    *kind += spent;
}

static void tick_without_gvl(struct thread *thread, const ucontext_t *interrupt, uint64_t now)
{
    atomic_fetch_add(&thread->away_ticks, 1);
    if ((!VM_HAS_GVL_EVENTS || recordings.demands.native) && sampler_try_lock()) {
        bool is_recorded = LOAD(thread->period) && !interrupt_was_on_alternate_stack(interrupt);
        if (is_recorded && !VM_HAS_GVL_EVENTS) {
            move_last_tick_to(thread, &thread->account.away, now);
            wait_poller_note_away_tick(now);
        }
        if (is_recorded) native_frames_capture(thread, ACTIVITY_AWAY, interrupt);
        sampler_unlock();
    }
    // A thread that finds an interrupt pending carries on after saying that it gives up the GVL.
    // Only a job can tell for sure.
    if (VM_WALKS_OTHER_THREADS && LOAD(thread->away_ticks) > 1 && gvl_history_current() == thread &&
        !LOAD(thread->ready_at) && vm_may_hold_gvl())
        vm_job_request(interrupt_pc(interrupt));
}

static bool tick_in_gc(struct thread *thread, enum gc_phase phase, const ucontext_t *interrupt,
                       uint64_t now)
{
    if (gc_events_are_hooked()) {
        if (thread->gc_phase == GC_IDLE) return false;
        thread->gc_ticks[thread->gc_phase]++;
        native_frames_capture(thread, (enum activity)thread->gc_phase, interrupt);
        return true;
    }
    move_last_tick_to(thread, &thread->account.gc[phase], now);
    thread->gc_ticks[phase]++;
    native_frames_capture(thread, (enum activity)phase, interrupt);
    if (!capture_is_in_handler()) request_job(thread, interrupt);
    return true;
}

// The sample's weight ends at the tick, not at the job: a long C call delays the job, and would
// otherwise get the time before it as well as its own.
static bool tick_in_ruby(struct thread *thread, const ucontext_t *interrupt, uint64_t now)
{
    enum mark jit = jit_at(interrupt_pc(interrupt));
    bool in_handler = capture_is_in_handler() && fault_guard_is_installed();
    if (in_handler && is_between_fibers(thread)) {
        // Twice running means that an exception kept the switch from being reported.
        if (thread->fiber_unknown) request_job(thread, interrupt);
        thread->fiber_unknown = true;
        return false;
    }
    if (!in_handler && !request_job(thread, interrupt)) return false;

    ledger_advance(thread, now);
    ledger_read_cpu(thread);
    thread->ticks++;
    native_frames_capture(thread, ACTIVITY_HELD, interrupt);
    if (in_handler)
        take_sample(thread, jit, CAPTURE_SIGNAL, now);
    else
        thread->pending_jit = jit;
    return true;
}

static bool holds_gvl(const struct thread *thread)
{
    if (!VM_HAS_GVL_EVENTS) return vm_may_hold_gvl();
    return !LOAD(thread->left_at) && !LOAD(thread->ready_at) && gvl_history_current() == thread &&
           vm_may_hold_gvl();
}

static bool tick_with_gvl(struct thread *thread, const ucontext_t *interrupt, uint64_t now)
{
    if (interrupt_was_on_alternate_stack(interrupt) || !sampler_try_lock()) return false;

    enum gc_phase phase = vm_gc_phase();
    bool taken =
        LOAD(thread->period) &&
        (phase != GC_IDLE ? tick_in_gc(thread, phase, interrupt, now)
                          : now >= thread->rest_until && tick_in_ruby(thread, interrupt, now));
    sampler_unlock();
    return taken;
}

void capture_on_tick(ucontext_t *interrupt)
{
    struct thread *thread = thread_self();
    if (!thread || !LOAD(thread->period)) return;

    if (ticker_awaits_first_tick(&thread->ticker) && sampler_try_lock()) {
        ticker_take_up_period(&thread->ticker);
        sampler_unlock();
    }
    uint64_t now = clock_now();
    if (!holds_gvl(thread))
        tick_without_gvl(thread, interrupt, now);
    else if (!tick_with_gvl(thread, interrupt, now))
        atomic_fetch_add(&thread->skipped_ticks, 1);
}

// Any thread may run the job, in any Ractor, and long after it was asked for.
void capture_job(void)
{
    struct thread *thread = thread_self();
    bool is_recorded = thread && LOAD(thread->period);
    if (is_recorded) thread_events_protect_self();
    if (is_recorded && is_between_fibers(thread))
        fiber_events_switch(thread, rb_fiber_current(), vm_thread_fiber_value(thread->value));

    uint64_t now = clock_now();
    sampler_lock();
    if (is_recorded) gvl_note_held(thread, now);
    // First, or a tick that got in between a wait and its job would take the wait's time.
    if (is_recorded && !VM_HAS_GVL_EVENTS) wait_poller_pay_wait(thread, now);
    if (is_recorded && thread->job_pending) {
        if (thread->synced_at != thread->at) ledger_read_cpu(thread);
        take_sample(thread, thread->pending_jit, CAPTURE_JOB, now);
    }
    if (!VM_HAS_GVL_EVENTS) wait_poller_note_job(thread);
    sampler_unlock();
}
