#include "samples/time_samples.h"

#include "samples/cpu_waits.h"
#include "threads/gvl_history.h"
#include "timers/thread_timers.h"

// With this many ticks between checkpoints, it hardly matters where the time after the last goes.
enum { MANY_RUNS = 16 };

bool time_samples_begin(struct sample *sample, struct thread *thread)
{
    if (!sample_begin(sample, thread->identity, thread->fiber.scope)) {
        thread_swap_time(thread, NULL);
        return false;
    }
    if (recordings.demands.native) sample->natives = &thread->natives;
    if (sample->wall) cpu_waits_begin(thread);
    return true;
}

void time_samples_end(struct sample *sample, struct thread *thread, enum capture capture)
{
    sample_count(sample, pending_ticks_take_counters(&thread->ticks), thread->timer.ticker.source,
                 capture);
}

struct site time_samples_unsampled_site(const struct sample *sample)
{
    return site_marked(sample_site(sample, 0), MARK_NOT_SAMPLED);
}

// Interrupts and the like are always there, and are not worth a row of their own.
static uint64_t negligible(const struct sample *sample)
{
    return sample->period / 4;
}

static void assign_blocked(struct sample *sample, struct site site, uint64_t length, uint64_t end)
{
    sample_charge(sample, site,
                  (struct charge){STATE_BLOCKED, length >= sample->period, length, 0, end});
}

// Assigns the part of `blocked` that was a wait for a CPU, which came last.
static void assign_cpu_wait(struct sample *sample, struct thread *thread, struct site site,
                            struct charge *blocked, bool stall)
{
    uint64_t length = sample->wall ? cpu_waits_take(thread, blocked->wall, stall) : 0;
    if (length == 0) return;

    assign_blocked(sample, site_marked(site, MARK_CPU_WAIT), length, blocked->end);
    blocked->wall -= length;
    blocked->end -= length;
}

static void remember_run(struct thread *thread, struct site site, struct charge running)
{
    struct last_sites *sites = &thread->sites;
    sites->run = site;
    if (sites->runs == 0) {
        sites->first_run = site;
        sites->first_run_lacks =
            beyond(running.samples * thread_timers_real_period(thread), running.cpu);
    }
    sites->runs = (uint32_t)least(sites->runs + running.samples, MANY_RUNS);
}

void time_samples_assign_tick(struct sample *sample, struct thread *thread, const struct walk *walk)
{
    struct unassigned_time *time = &thread->time.unassigned;
    struct site site = sample_site(sample, walk->stack);
    struct time_split held = unassigned_take_held(time, negligible(sample));
    struct charge running = {STATE_RUNNING, pending_ticks_take(&thread->ticks, ACTIVITY_HELD),
                             held.running, held.cpu, thread->time.at};
    struct charge blocked = {.wall = held.blocked, .end = running.end - running.wall};
    uint64_t long_absence = LONG_ABSENCE * sample->period;

    if (VM_HAS_GVL_EVENTS || blocked.wall > long_absence)
        assign_cpu_wait(sample, thread, site, &blocked, true);
    if (blocked.wall > long_absence)
        assign_blocked(sample,
                       site_marked(stack_walk_shared_site(sample, thread, walk), MARK_OFF_CPU),
                       blocked.wall, blocked.end);
    else if (VM_HAS_GVL_EVENTS)
        assign_blocked(sample, site, blocked.wall, blocked.end);
    else // most likely a short wait, and the wait poller will catch a later one
        unassigned_add(time, ACTIVITY_HELD, blocked.wall);

    uint32_t around = thread->natives.kernel.period ? stack_walk_shared(thread, walk) : site.stack;
    native_frames_charge(sample, ACTIVITY_HELD, site, around, running);
    remember_run(thread, site, running);
}

static struct charge take_off_cpu(struct thread *thread, uint64_t limit)
{
    struct unassigned_time *time = &thread->time.unassigned;
    uint64_t end = thread->time.at - beyond(unassigned_off_cpu(time), limit);
    return (struct charge){STATE_BLOCKED, 1, unassigned_take_off_cpu(time, limit), 0, end};
}

void time_samples_assign_absence(struct sample *sample, struct thread *thread, struct site site,
                                 uint64_t limit)
{
    struct charge blocked = take_off_cpu(thread, limit);
    assign_cpu_wait(sample, thread, site, &blocked, true);
    sample_charge(sample, site_marked(site, MARK_OFF_CPU), blocked);
}

void time_samples_assign_polled_wait(struct sample *sample, struct thread *thread, struct site site)
{
    struct charge blocked = take_off_cpu(thread, UINT64_MAX);
    assign_cpu_wait(sample, thread, site, &blocked, false);
    sample_charge(sample, site, blocked);
}

static struct charge assign_away_cpu(struct sample *sample, struct unassigned_time *time,
                                     struct site site, struct wait_time due, uint64_t ticks)
{
    struct time_split away = unassigned_split_away(time, due.away);
    uint64_t end = due.end - due.queued;
    native_frames_charge(
        sample, ACTIVITY_AWAY, site, site.stack,
        (struct charge){STATE_RUNNING, ticks, away.running, away.cpu, end - away.blocked});
    return (struct charge){STATE_BLOCKED, away.blocked > away.running, away.blocked, 0, end};
}

void time_samples_assign_wait(struct sample *sample, struct thread *thread, struct site site,
                              struct wait_time due, struct wait_time real)
{
    struct unassigned_time *time = &thread->time.unassigned;
    unassigned_explain(time, due.queued);
    if (due.away) {
        struct charge blocked = assign_away_cpu(sample, time, site, due,
                                                pending_ticks_take(&thread->ticks, ACTIVITY_AWAY));
        assign_cpu_wait(sample, thread, site, &blocked, false);
        sample_charge(sample, site, blocked);
    }
    if (due.queued && sample->wall)
        gvl_history_charge(sample, site_marked(site, MARK_GVL_WAIT), due.queued,
                           real.end - real.queued, real.end);
    // What is left over at a checkpoint is of short waits, so it goes with the last of those.
    if (due.away != real.away || due.queued != real.queued ||
        thread->sites.wait.generation != recordings.generation ||
        thread->sites.wait.origin.scope != site.origin.scope)
        thread->sites.wait = site;
}

void time_samples_assign_suspension(struct sample *sample, struct last_sites *sites, uint32_t stack,
                                    uint64_t due, uint64_t now)
{
    sites->wait = sample_site(sample, stack);
    sample_charge(sample, sites->wait,
                  (struct charge){STATE_BLOCKED, 1, due, 0, now, .followers_only = true});
}

static void assign_work(struct sample *sample, struct unassigned_time *time, struct site site,
                        enum activity activity, struct charge charge)
{
    if (time->wall[activity] == 0) return;

    struct time_split work = unassigned_take_work(time, activity);
    charge.state = activity == ACTIVITY_AWAY ? STATE_RUNNING : STATE_GC;
    charge.wall = work.running;
    charge.cpu = work.cpu;
    if (charge.state == STATE_GC) {
        if (!sample->inline_gc) site.stack = 0;
        site = site_marked(site_marked(site, MARK_GC),
                           activity == ACTIVITY_MARKING ? MARK_MARKING : MARK_SWEEPING);
    }
    native_frames_charge(sample, activity, site, site.stack, charge);
}

void time_samples_assign_work(struct sample *sample, struct thread *thread, struct site site,
                              enum activity activity)
{
    assign_work(sample, &thread->time.unassigned, site, activity,
                (struct charge){.samples = pending_ticks_take(&thread->ticks, activity),
                                .end = thread->time.at});
}

// A scope that has been left gets no more time.
static struct site site_or(struct site site, struct site otherwise)
{
    bool usable =
        site.generation == recordings.generation && site.origin.scope == otherwise.origin.scope;
    return usable ? site : otherwise;
}

// The first tick since the last checkpoint came early in its period, and got too little time. To
// give the time after the last tick to that one instead would favour whatever a short run does
// last. What no tick stands for is `(not sampled)`. A timeline must stay in order, though.
static void assign_last_run(struct sample *sample, struct last_sites *sites, struct charge running)
{
    struct site site = time_samples_unsampled_site(sample);
    if (sites->runs >= MANY_RUNS || sample->timeline) {
        site = site_or(sites->run, site);
    } else if (sites->runs > 0 && sites->first_run.generation == recordings.generation) {
        struct charge first = {STATE_RUNNING, .cpu = least(running.cpu, sites->first_run_lacks)};
        first.wall = first.cpu == running.cpu ? running.wall : least(first.cpu, running.wall);
        sample_charge(sample, sites->first_run, first);
        running.wall -= first.wall;
        running.cpu -= first.cpu;
    }
    native_frames_charge(sample, ACTIVITY_HELD, site, site.stack, running);
    sites->runs = 0;
}

void time_samples_assign_rest(struct sample *sample, struct fiber_time *fiber, struct site waiting,
                              uint64_t now)
{
    struct unassigned_time *time = &fiber->unassigned;
    struct site wait = site_or(fiber->sites.wait, waiting);
    struct site run = site_or(fiber->sites.run, time_samples_unsampled_site(sample));

    struct wait_time away = {unassigned_take_away(time), 0, now};
    struct charge blocked = assign_away_cpu(sample, time, wait, away, 0);
    blocked.samples = 0;
    sample_charge(sample, wait, blocked);
    uint64_t queued = unassigned_take(time, ACTIVITY_QUEUED, UINT64_MAX);
    if (queued)
        sample_charge(sample, site_marked(wait, MARK_GVL_WAIT),
                      (struct charge){STATE_GVL_WAIT, 0, queued, 0, now});
    blocked.wall = unassigned_take(time, ACTIVITY_SUSPENDED, UINT64_MAX);
    blocked.followers_only = true;
    sample_charge(sample, wait, blocked);

    assign_work(sample, time, run, ACTIVITY_MARKING, (struct charge){.end = now});
    assign_work(sample, time, run, ACTIVITY_SWEEPING, (struct charge){.end = now});

    struct time_split held = unassigned_take_held(time, negligible(sample));
    if (held.blocked > LONG_ABSENCE * sample->period)
        run = site_marked(sample_site(sample, 0), MARK_OFF_CPU);
    else if (!VM_HAS_GVL_EVENTS)
        run = site_or(fiber->sites.run, waiting);
    assign_blocked(sample, run, held.blocked, now - held.running);
    assign_last_run(sample, &fiber->sites,
                    (struct charge){STATE_RUNNING, 0, held.running, held.cpu, now});
}

void time_samples_assign_unseen(VALUE identity, VALUE chain, struct fiber_time *time, uint64_t now)
{
    struct sample sample;
    if (sample_begin(&sample, identity, chain))
        time_samples_assign_rest(&sample, time, time_samples_unsampled_site(&sample), now);
    else
        *time = (struct fiber_time){0};
}
