#include "samples/wait_samples.h"

#include "samples/time_samples.h"
#include "threads/gvl_history.h"
#include "timers/thread_timers.h"

// Many threads can wait at once, so sampling each once an interval could cost any amount. The
// quantum doubles while waits cost more than one part in COST_SHARE of the time, and the process
// takes more samples than a lone thread would.
enum { COST_SHARE = 400, MOST_DOUBLINGS = 8, MOST_DOUBLINGS_FOLLOWED = 2 };
#define LULL (500 * MILLISECOND)

// In a window of only a few intervals, one sample more would look like load.
enum { WINDOW_PERIODS = 20 };
#define SHORTEST_WINDOW (20 * MILLISECOND)

// The CPU clock is read once for this much time away, which doubles with the quantum.
#define BRIEF_ABSENCE (200 * MICROSECOND)

static struct {
    _Alignas(CACHE_LINE) uint64_t start;
    uint64_t cost;
    uint64_t waits; // a period for each sample of one
    uint64_t ticks; // the time that they stood for
    unsigned doublings;
} window;

// However busy the process is, its waits get a quarter of the samples.
static void govern(uint64_t now, uint64_t period)
{
    uint64_t periods = window.waits + least(3 * window.waits, window.ticks / 4 * 3);
    uint64_t elapsed = now - window.start, cost = least(window.cost * COST_SHARE, periods);
    if (most(elapsed, cost) < most(SHORTEST_WINDOW, WINDOW_PERIODS * period)) return;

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
    return thread_period(thread) << (thread->followed
                                         ? least(window.doublings, MOST_DOUBLINGS_FOLLOWED)
                                         : window.doublings);
}

// Without wall time, a wait matters only if the thread computed for much of it.
static bool is_wanted(const struct sample *sample, const struct thread *thread,
                      struct wait_time due)
{
    uint64_t cpu = unassigned_cpu_while_away(&thread->time.unassigned, due.away);
    return sample->wall || cpu > least(due.away / 8, sample->period / 4);
}

static void sample_wait(struct thread *thread, struct wait_time due, struct wait_time real,
                        uint64_t start)
{
    struct sample sample;
    struct walk walk;
    if (due.away || recordings.following) start = thread_read_cpu_in_sample(thread, start);
    if (!time_samples_begin(&sample, thread) || !is_wanted(&sample, thread, due)) return;

    if (stack_walk_own(&sample, thread, &walk)) {
        time_samples_assign_wait(&sample, thread, sample_site(&sample, walk.stack), due, real);
    } else {
        unassigned_add(&thread->time.unassigned, ACTIVITY_AWAY, due.away);
        unassigned_add(&thread->time.unassigned, ACTIVITY_QUEUED, due.queued);
    }
    uint64_t cost = clock_now() - start;
    window.cost += least(cost, SLOW_SAMPLE);
    window.waits += sample.period;
    pending_ticks_count_cost(&thread->ticks, cost);
    time_samples_end(&sample, thread, CAPTURE_AUTO);
}

// Native frames must go on the stack of the very call that they were found in. So with them, short
// absences are due by their ticks, and a full quantum only when none have come for long.
static uint64_t native_due(struct thread *thread, uint64_t length, uint64_t quantum)
{
    struct unassigned_time *time = &thread->time.unassigned;
    uint64_t due = native_frames_pending(&thread->natives, ACTIVITY_AWAY) * thread_period(thread);
    unassigned_add(time, ACTIVITY_AWAY, length);
    if (due == 0 && time->wall[ACTIVITY_AWAY] > NATIVE_PATIENCE * quantum) due = quantum;
    return unassigned_take(time, ACTIVITY_AWAY, due);
}

static uint64_t away_due(struct thread *thread, uint64_t length, uint64_t quantum, uint64_t *start)
{
    struct unassigned_time *time = &thread->time.unassigned;
    uint64_t brief = BRIEF_ABSENCE << window.doublings;
    if (length == 0) return 0;
    if (time->wall[ACTIVITY_AWAY] % brief + length >= brief)
        *start = thread_read_cpu_in_sample(thread, *start);
    if (recordings.demands.native && length < quantum) return native_due(thread, length, quantum);
    return length >= brief ? unassigned_measured_away_due(time, length, quantum)
                           : unassigned_wait_due(time, ACTIVITY_AWAY, length, quantum);
}

// Returns `now`, or when the thread came back if it was preempted on reading its CPU clock.
static uint64_t end_wait(struct thread *thread, uint64_t now)
{
    thread_drain_kernel(thread);
    struct wait_time real = thread_time_resume(&thread->time, now);
    // If nobody held the GVL meanwhile, this was only the time that it takes to wake.
    if (gvl_history_current() == thread || gvl_history_none_since(now - real.queued)) {
        real.away += real.queued;
        real.queued = 0;
    }
    govern(now, thread_period(thread));
    uint64_t quantum = quantum_for(thread), start = now;
    struct wait_time due = {away_due(thread, real.away, quantum, &start), .end = now};
    due.queued =
        unassigned_wait_due(&thread->time.unassigned, ACTIVITY_QUEUED, real.queued, quantum);
    if (due.away || due.queued) sample_wait(thread, due, real, start);
    if (thread_has_read_cpu(thread)) unassigned_settle_away(&thread->time.unassigned);
    if (recordings.demands.native) native_frames_drop(&thread->natives, ACTIVITY_AWAY);
    return start;
}

void wait_samples_end_wait(struct thread *thread, uint64_t now)
{
    uint64_t back = end_wait(thread, now);
    if (back == now) return;

    // It lost that time inside the same call, and not in the code that the next tick will find.
    thread_time_change(&thread->time, EVENT_RELEASED, now);
    end_wait(thread, back);
}

void wait_samples_note_held(struct thread *thread, uint64_t now)
{
    if (!VM_HAS_GVL_EVENTS) return;
    thread_time_change(&thread->time, EVENT_HOLDING, now);
    thread_timers_unpause(thread);
    gvl_history_note(thread, now);
}

void wait_samples_end_polled_wait(struct thread *thread, uint64_t seen_at, uint64_t now)
{
    struct sample sample;
    struct walk walk;
    if (!time_samples_begin(&sample, thread) || !stack_walk_own(&sample, thread, &walk)) return;

    thread_advance(thread, now);
    thread_read_cpu(thread);
    struct site site = sample_site(&sample, walk.stack);
    time_samples_assign_work(&sample, thread, site, ACTIVITY_AWAY);

    // Much older time off the CPU was another wait, which went unseen.
    uint64_t older = beyond(unassigned_off_cpu(&thread->time.unassigned),
                            beyond(now, seen_at) + LONG_ABSENCE * sample.period);
    if (older)
        time_samples_assign_absence(&sample, thread, stack_walk_shared_site(&sample, thread, &walk),
                                    older);
    time_samples_assign_polled_wait(&sample, thread, site);
    time_samples_end(&sample, thread, CAPTURE_AUTO);
}

void wait_samples_note_tick(uint64_t period)
{
    window.ticks += period;
}

void wait_samples_forget_load(void)
{
    window.doublings = 0;
}
