#include "timers/thread_timers.h"

#include "os/tick_signal.h"
#include "threads/gvl_history.h"
#include "timers/wait_poller.h"

#define CHECK_SIGNAL_EVERY (50 * MILLISECOND)

// The bounds on how short a thread's runs must be for it to count as switching often.
#define BRIEFEST_RUN (100 * MICROSECOND)
#define LONGEST_BRIEF_RUN (2 * MILLISECOND)

// Judging takes a system call. A thread that switches often is also judged at its ticks.
enum { RUNS_TO_JUDGE = 32, BRIEF_RUNS_TO_JUDGE = 1024 };

static uint64_t signal_checked_at;
static unsigned signal_loans;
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
    if (thread->timer.ignored || recordings.shut_down) return 0;

    FOR_OPEN_SCOPES (self, thread->fiber.scope) {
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
static enum tick_source source_for(const struct thread *thread, enum tick_source asked)
{
    return asked == TICKS_AUTO && thread->timer.switches_often ? TICKS_CPU : asked;
}

uint64_t thread_timers_real_period(const struct thread *thread)
{
    return most(thread_period(thread),
                thread->timer.ticker.source == TICKS_CPU ? cpu_timer_resolution : 0);
}

static void apply(struct thread *thread)
{
    struct ticker *ticker = &thread->timer.ticker;
    uint64_t period = thread_period(thread);
    uint64_t in_kernel = recordings.demands.native == NATIVE_KERNEL ? period : 0;
    if (in_kernel != thread->natives.kernel.period)
        native_frames_sample_kernel(&thread->natives, LOAD(thread->tid), in_kernel);

    enum tick_source source = source_for(thread, recordings.demands.ticks);
    if (signal_loans) period = 0;
    if (ticker->period == period && (period == 0 || ticker->asked == source)) return;
    if (period && thread->timer.failed) return;

    // Opening a perf event is slow, so the thread that starts recordings keeps its own.
    if (period == 0 && thread != thread_self()) {
        ticker_close(ticker);
    } else if (!ticker_set(ticker, LOAD(thread->tid), source, period) &&
               clock_cpu(LOAD(thread->tid))) {
        thread->timer.failed = true;
        recordings_warn(WARNING_NO_TIMER);
    }
}

static void apply_unless_waiting(struct thread *thread)
{
    if (thread_period(thread) == 0 || !VM_HAS_GVL_EVENTS || thread == thread_self() ||
        thread_state_has_gvl(thread_time_state(&thread->time)))
        apply(thread);
}

void thread_timers_prepare(struct thread *self, const struct options *options)
{
    self->timer.failed = false;
    if (self->timer.ticker.period == 0 && !signal_loans)
        ticker_set(&self->timer.ticker, LOAD(self->tid), source_for(self, options->ticks),
                   options->interval);
}

static void set_period(struct thread *thread, uint64_t period, uint64_t now)
{
    struct thread_timer *timer = &thread->timer;
    uint64_t before = thread_period(thread);
    if (period && !before) {
        thread_open_time(thread, thread == thread_self(), now);
        timer->cpu_when_judged = thread->time.cpu;
        timer->failed = false;
        thread->runs = 0;
    }
    // It was judged for a coarser interval, and a short recording cannot wait for it to be again.
    if (period < before || !before) timer->switches_often = false;
    if (period == 0) thread_close_time(thread);
    STORE(timer->period, period);
    apply_unless_waiting(thread);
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
    uint64_t period = period_for(thread, &followed), present = thread_period(thread);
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

void thread_timers_ignore(struct thread *thread, uint64_t now)
{
    thread->timer.ignored = true;
    thread_timers_update(thread, now);
}

// A switch costs perf about as much as a tick, so below an interval most of its cost buys nothing.
// A followed fiber may have few ticks in all, so it keeps them at a higher price.
static uint64_t brief_run(const struct thread *thread)
{
    uint64_t period = thread_period(thread);
    if (period >= cpu_timer_resolution) return LONGEST_BRIEF_RUN;
    return thread->followed ? BRIEFEST_RUN : most(BRIEFEST_RUN, least(period, LONGEST_BRIEF_RUN));
}

// Judges by the CPU time of the runs since it last did.
static void judge_runs(struct thread *thread, uint64_t cpu)
{
    struct thread_timer *timer = &thread->timer;
    uint64_t run = beyond(cpu, timer->cpu_when_judged) / most(thread->runs, 1);
    timer->switches_often = run < (timer->switches_often ? 2 : 1) * brief_run(thread);
    timer->cpu_when_judged = cpu;
    thread->runs = 0;
}

void thread_timers_on_resumed(struct thread *thread, bool switched)
{
    uint32_t due = thread->timer.switches_often ? BRIEF_RUNS_TO_JUDGE : RUNS_TO_JUDGE;
    if (switched && cpu_timer_is_gentle && ++thread->runs >= due)
        judge_runs(thread, clock_cpu(LOAD(thread->tid)));
    apply(thread);
    thread_timers_unpause(thread);
}

void thread_timers_on_tick(struct thread *thread)
{
    if (!ticker_awaits_first_tick(&thread->timer.ticker) || !sampler_try_lock()) return;
    ticker_take_up_period(&thread->timer.ticker);
    sampler_unlock();
}

void thread_timers_on_sample(struct thread *thread)
{
    struct thread_timer *timer = &thread->timer;
    if (!timer->switches_often || recordings.demands.ticks != TICKS_AUTO ||
        timer->ticker.source != TICKS_CPU ||
        beyond(thread->time.cpu, timer->cpu_when_judged) < RUNS_TO_JUDGE * brief_run(thread))
        return;

    judge_runs(thread, thread->time.cpu);
    if (!timer->switches_often) ticker_prefer_perf(&timer->ticker, LOAD(thread->tid));
}

void thread_timers_restart(struct thread *thread)
{
    thread_timers_reclaim_signal();
    ticker_close(&thread->timer.ticker);
    apply_unless_waiting(thread);
}

void thread_timers_close(struct thread *thread)
{
    ticker_close(&thread->timer.ticker);
    native_frames_sample_kernel(&thread->natives, 0, 0);
}

void thread_timers_reclaim_signal(void)
{
    if (!signal_loans && tick_signal_reclaim()) recordings_warn(WARNING_SIGNAL_TAKEN);
}

void thread_timers_check_signal(uint64_t now)
{
    if (beyond(now, signal_checked_at) < CHECK_SIGNAL_EVERY) return;
    signal_checked_at = now;
    thread_timers_reclaim_signal();
}

void thread_timers_lend_signal(void)
{
    thread_timers_reclaim_signal();
    if (signal_loans++) return;
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        if (thread->timer.ticker.period) ticker_close(&thread->timer.ticker);
    tick_signal_release(LOAD(recordings.active));
}

void thread_timers_take_signal_back(void)
{
    if (signal_loans == 0 || --signal_loans) return;
    tick_signal_reclaim();
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        if (thread_time_state(&thread->time) != THREAD_EXITED) apply_unless_waiting(thread);
}

void thread_timers_after_fork(void)
{
    signal_loans = 0;
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        STORE(thread->timer.period, 0);
        ticker_forget(&thread->timer.ticker);
        native_frames_forget_kernel(&thread->natives);
    }
    wait_poller_after_fork();
}
