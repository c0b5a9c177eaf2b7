#include "hooks/gvl_events.h"

#include "os/clock.h"
#include "signal/signal_handler.h"
#include "threads/gvl_history.h"
#include "threads/native_frames.h"
#include "timers/thread_timers.h"
#include "vm/scheduler.h"

// Many threads can wait at once, so sampling each once an interval could cost any amount. The
// quantum doubles while waits cost more than one part in COST_SHARE of the time, and the process
// takes more samples than a lone thread would.
enum { COST_SHARE = 400, MOST_DOUBLINGS = 8, MOST_DOUBLINGS_FOLLOWED = 2 };
#define WINDOW (20 * MILLISECOND)
#define LULL (500 * MILLISECOND)

static struct {
    _Alignas(CACHE_LINE) uint64_t start;
    uint64_t cost;
    uint64_t waits; // a period for each sample of one
    uint64_t ticks; // the time that they stood for
    unsigned doublings;
} window;

// However busy the process is, its waits get a quarter of the samples.
static void govern(uint64_t now)
{
    uint64_t periods = window.waits + least(3 * window.waits, window.ticks / 4 * 3);
    uint64_t elapsed = now - window.start, cost = least(window.cost * COST_SHARE, periods);
    if (elapsed < WINDOW && cost < WINDOW) return;

    for (; cost > elapsed && window.doublings < MOST_DOUBLINGS; cost /= 2) window.doublings++;
    // Load comes in bursts, so one lull undoes only a doubling or so.
    uint64_t halvings = least(1 + elapsed / LULL, window.doublings);
    for (; 3 * cost < elapsed && halvings > 0; cost *= 2, halvings--) window.doublings--;
    window.start = now;
    window.cost = window.waits = window.ticks = 0;
}

// A followed fiber may be recorded for only a few intervals in all.
static uint64_t quantum_for(const struct thread *thread)
{
    return LOAD(thread->period) << (thread->followed
                                        ? least(window.doublings, MOST_DOUBLINGS_FOLLOWED)
                                        : window.doublings);
}

// Without wall time, a wait matters only if the thread computed for much of it.
static bool is_wanted(const struct sample *sample, const struct account *account, struct wait due)
{
    uint64_t cpu = ledger_cpu_while_away(account, due.away);
    return sample->wall || cpu > least(due.away / 8, sample->period / 4);
}

static void sample_wait(struct thread *thread, struct wait due, struct wait real)
{
    struct account *account = &thread->account;
    struct sample sample;
    struct walk walk;
    if (!sample_begin_thread(&sample, thread)) {
        ledger_read_cpu(thread);
        account_reset(account);
        return;
    }
    if (due.away) ledger_read_cpu(thread);
    if (!is_wanted(&sample, account, due)) return;

    if (capture_own_stack(&sample, thread, &walk)) {
        ledger_pay_wait(&sample, account, sample_site(&sample, walk.stack), due, real,
                        due.away ? atomic_exchange(&thread->away_ticks, 0) : 0);
    } else {
        account->away += due.away;
        account->queued += due.queued;
    }
    uint64_t cost = clock_now() - real.end;
    window.cost += least(cost, SLOW_SAMPLE);
    window.waits += sample.period;
    thread_count_cost(thread, cost);
    sample_end(&sample, thread, CAPTURE_AUTO);
}

static void clear_wait(struct thread *thread)
{
    STORE(thread->left_at, 0);
    STORE(thread->ready_at, 0);
    thread->joined_waiting = false;
}

// Native frames must go on the stack of the very call that they were found in. So with them, it is
// their ticks that pay for short absences, and a full quantum only when none have come for long.
static uint64_t away_due(struct thread *thread, uint64_t length, uint64_t quantum)
{
    uint64_t *owed = &thread->account.away;
    if (!recordings.demands.native || length >= quantum) return ledger_due(owed, length, quantum);

    const struct pile *pile = &thread->natives.piles[ACTIVITY_AWAY];
    uint64_t due = pile->stacks.count ? pile->offered * LOAD(thread->period) : 0;
    *owed += length;
    if (due == 0 && *owed > NATIVE_PATIENCE * quantum) due = quantum;
    due = least(due, *owed);
    *owed -= due;
    return due;
}

static void end_wait(struct thread *thread, uint64_t now)
{
    // With no word that it is ready, it was already queued when the recording began.
    if (thread->joined_waiting && !LOAD(thread->ready_at))
        STORE(thread->ready_at, LOAD(thread->left_at));

    struct wait real = ledger_advance(thread, now);
    clear_wait(thread);
    // If nobody held the GVL meanwhile, this was only the time that it takes to wake.
    if (gvl_history_current() == thread || gvl_history_none_since(now - real.queued)) {
        real.away += real.queued;
        real.queued = 0;
    }
    govern(now);
    uint64_t quantum = quantum_for(thread);
    struct wait due = {away_due(thread, real.away, quantum),
                       ledger_due(&thread->account.queued, real.queued, quantum), now};
    if (due.away || due.queued) sample_wait(thread, due, real);
    if (recordings.demands.native) native_frames_drop(&thread->natives, ACTIVITY_AWAY);
}

// On Ruby 3.2 a new thread can have the native thread, and so the record, of one that has exited.
static struct thread *watched_self(void)
{
    struct thread *thread = LOAD(recordings.active) ? thread_self() : NULL;
    return thread && !LOAD(thread->exited_at) ? thread : NULL;
}

// A run that has gone an interval with no tick may have been kept off its CPU. Unless the clock is
// read now, it would be given the CPU time of what the thread goes on to compute without the GVL.
static void look_for_stall(struct thread *thread, uint64_t now)
{
    uint64_t period = LOAD(thread->period);
    if (period == 0 || beyond(now, thread->at) <= period) return;

    sampler_lock();
    ledger_advance(thread, now);
    ledger_read_cpu(thread);
    sampler_unlock();
}

static void on_suspended(void)
{
    struct thread *thread = watched_self();
    if (!thread) return;

    uint64_t now = clock_now();
    STORE(thread->left_at, now);
    if (gvl_history_current() != thread) return;
    look_for_stall(thread, now);
    gvl_history_release(now);
    ticker_pause(&thread->ticker);
}

static void on_ready(void *tag)
{
    struct thread *thread = tag;
    if (thread && LOAD(recordings.active)) STORE(thread->ready_at, clock_now());
}

static void on_resumed(void)
{
    struct thread *thread = watched_self();
    if (!thread) return;

    uint64_t now = clock_now();
    sampler_lock();
    if (LOAD(thread->period)) {
        end_wait(thread, now);
        if (gvl_history_current() != thread) thread_timers_note_run(thread);
        thread_timers_apply(thread);
        ticker_resume(&thread->ticker);
    } else {
        clear_wait(thread);
    }
    gvl_history_note(thread, now);
    sampler_unlock();
}

static void on_exited(void)
{
    struct thread *thread = watched_self();
    if (!thread) return;

    // Its end was not reported, and Ruby is about to free the stack that ticks arrive on.
    sampler_lock();
    if (LOAD(thread->tid) == os_thread_id()) {
        STORE(thread->exited_at, clock_now());
        thread_close_timers(thread);
    }
    sampler_unlock();
}

static void *own_tag(void)
{
    return watched_self();
}

void gvl_watch(void)
{
    static const struct vm_gvl_hooks hooks = {on_suspended, on_ready, on_resumed, on_exited,
                                              own_tag};
    vm_watch_gvl(&hooks);
}

void gvl_forget_load(void)
{
    window.doublings = 0;
}

void gvl_note_tick(uint64_t period)
{
    window.ticks += period;
}

void gvl_note_held(struct thread *thread, uint64_t now)
{
    if (!VM_HAS_GVL_EVENTS) return;
    clear_wait(thread);
    ticker_resume(&thread->ticker);
    gvl_history_note(thread, now);
}
