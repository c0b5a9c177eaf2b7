#include "timers/thread_timers.h"

#include "os/clock.h"
#include "os/tick_signal.h"
#include "signal/signal_handler.h"
#include "threads/gvl_history.h"
#include "threads/native_frames.h"
#include "timers/wait_poller.h"

#define CHECK_EVERY (50 * MILLISECOND)

// The bounds on how short a thread's runs must be for it to count as restless.
#define BRIEFEST_RUN (100 * MICROSECOND)
#define LONGEST_BRIEF_RUN (2 * MILLISECOND)

// Judging takes a system call. A restless thread is also judged at its ticks, so its runs can wait.
enum { RUNS_TO_JUDGE = 32, RESTLESS_RUNS_TO_JUDGE = 1024 };

static uint64_t checked_at;
static bool signal_taken;
static bool cpu_timer_is_gentle;
static uint64_t cpu_timer_resolution;

void thread_timers_init(void)
{
    cpu_timer_is_gentle = ticks_cpu_timer_is_gentle();
    cpu_timer_resolution = ticks_cpu_timer_resolution();
}

static uint64_t period_for(const struct thread *thread, bool *followed)
{
    uint64_t period = recordings.demands.interval;
    *followed = false;
    if (thread->ignored) return 0;

    FOR_OPEN_SCOPES (self, thread->scope) {
        const struct scope *scope = scope_at(self);
        if (scope->kind != SCOPE_FOLLOW || !scope->recording) continue;
        uint64_t interval = scope->recording->options.interval;
        period = period ? least(period, interval) : interval;
        *followed = true;
    }
    return period;
}

// A perf event is reprogrammed at each context switch, and the CPU timer is not. That one is not
// for every thread, as it is coarse, and on a busy machine can miss a thread for long.
enum tick_source thread_timers_source(const struct thread *thread, enum tick_source asked)
{
    return asked == TICKS_AUTO && thread->restless ? TICKS_CPU : asked;
}

uint64_t thread_timers_real_period(const struct thread *thread)
{
    return most(LOAD(thread->period),
                thread->ticker.source == TICKS_CPU ? cpu_timer_resolution : 0);
}

// A switch costs perf about as much as a tick, so below an interval most of its cost buys nothing.
// A followed fiber may have few ticks in all, so it keeps them at a higher price.
static uint64_t brief_run(const struct thread *thread)
{
    uint64_t period = LOAD(thread->period);
    if (period >= cpu_timer_resolution) return LONGEST_BRIEF_RUN;
    return thread->followed ? BRIEFEST_RUN : most(BRIEFEST_RUN, least(period, LONGEST_BRIEF_RUN));
}

// Judges by the CPU time of the runs since it last did.
static void judge_rest(struct thread *thread, uint64_t cpu)
{
    uint64_t run = beyond(cpu, thread->cpu_when_judged) / most(thread->runs, 1);
    thread->restless = run < (thread->restless ? 2 : 1) * brief_run(thread);
    thread->runs = 0;
    thread->cpu_when_judged = cpu;
}

void thread_timers_note_run(struct thread *thread)
{
    uint32_t due = thread->restless ? RESTLESS_RUNS_TO_JUDGE : RUNS_TO_JUDGE;
    if (cpu_timer_is_gentle && ++thread->runs >= due)
        judge_rest(thread, clock_cpu(LOAD(thread->tid)));
}

// Only between perf and the CPU timer, which take nothing but system calls to open.
void thread_timers_note_sample(struct thread *thread)
{
    struct ticker *ticker = &thread->ticker;
    if (!thread->restless || recordings.demands.ticks != TICKS_AUTO || ticker->source != TICKS_CPU)
        return;
    if (beyond(thread->cpu, thread->cpu_when_judged) < RUNS_TO_JUDGE * brief_run(thread)) return;

    judge_rest(thread, thread->cpu);
    ticker_set(ticker, LOAD(thread->tid), thread_timers_source(thread, TICKS_AUTO), ticker->period);
}

static void apply_to_sampler(struct thread *thread)
{
    bool wanted = recordings.demands.native == NATIVE_KERNEL && !thread->has_no_tap;
    if (kernel_sampler_set(&thread->kernel, LOAD(thread->tid), wanted ? LOAD(thread->period) : 0))
        return;
    thread->has_no_tap = true;
    recordings_warn(WARNING_NO_KERNEL_SAMPLER);
}

void thread_timers_apply(struct thread *thread)
{
    apply_to_sampler(thread);
    struct ticker *ticker = &thread->ticker;
    uint64_t period = signal_taken ? 0 : LOAD(thread->period);
    enum tick_source source = thread_timers_source(thread, recordings.demands.ticks);
    if (ticker->period == period && (period == 0 || ticker->asked == source)) return;
    if (period && thread->has_no_timer) return;

    // Opening a perf event is slow, so the thread that starts recordings keeps its own.
    if (period == 0 && thread != thread_self()) {
        ticker_close(ticker);
    } else if (!ticker_set(ticker, LOAD(thread->tid), source, period) &&
               clock_cpu(LOAD(thread->tid))) {
        thread->has_no_timer = true;
        recordings_warn(WARNING_NO_TIMER);
    }
}

static void set_period(struct thread *thread, uint64_t period, uint64_t now)
{
    if (period && !LOAD(thread->period)) ledger_open(thread, now);
    // It was judged for a coarser interval, and a short recording cannot wait for it to be again.
    if (period < LOAD(thread->period)) thread->restless = false;
    if (period == 0) {
        account_reset(&thread->account);
        account_reset(&thread->others);
        native_frames_free(&thread->natives);
    }
    STORE(thread->period, period);
    if (period == 0 || !VM_HAS_GVL_EVENTS || thread == thread_self()) thread_timers_apply(thread);
}

void thread_timers_update(struct thread *thread, uint64_t now)
{
    bool followed;
    set_period(thread, period_for(thread, &followed), now);
    thread_set_followed(thread, followed);
}

void thread_timers_follow(struct thread *thread, uint64_t now)
{
    bool followed;
    uint64_t period = period_for(thread, &followed), present = LOAD(thread->period);
    if (!followed) return;
    if (present == 0 || period < present) set_period(thread, period, now);
    thread_set_followed(thread, true);
}

void thread_timers_update_all(bool everyone, uint64_t now)
{
    if (everyone) {
        for (struct thread *thread = NULL; (thread = threads_next(thread));)
            thread_timers_update(thread, now);
    } else {
        for (struct thread *thread = threads_followed(), *next; thread; thread = next) {
            next = thread->next_followed;
            thread_timers_update(thread, now);
        }
    }
    if (!VM_HAS_GVL_EVENTS) wait_poller_set(recordings.demands.finest_interval);
}

void thread_timers_remove_recording(struct recording *recording, uint64_t now)
{
    enum tick_source ticks = recordings.demands.ticks;
    if (recording->options.follow) scope_at(recording->scope)->recording = NULL;
    recordings_remove(recording);
    thread_timers_update_all(!recording->options.follow || ticks != recordings.demands.ticks, now);
    if (!LOAD(recordings.active)) gvl_history_clear();
}

void thread_timers_check_signal(uint64_t now)
{
    if (now - checked_at < CHECK_EVERY) return;
    checked_at = now;
    if (!tick_signal_reclaim()) return;

    signal_taken = true;
    recordings_warn(WARNING_SIGNAL_TAKEN);
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        thread_timers_apply(thread);
}

void thread_timers_signal_regained(void)
{
    signal_taken = false;
}
