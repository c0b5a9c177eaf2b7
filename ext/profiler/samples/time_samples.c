#include "samples/time_samples.h"

#include "os/clock.h"
#include "threads/gvl_history.h"
#include "threads/native_frames.h"

void ledger_open(struct thread *thread, uint64_t now)
{
    bool holds_gvl = thread == thread_self() || !VM_HAS_GVL_EVENTS;
    account_reset(&thread->account);
    account_reset(&thread->others);
    thread->at = thread->synced_at = now;
    thread->cpu = clock_cpu(LOAD(thread->tid));
    thread->cpu_when_judged = thread->cpu;
    thread->runs = 0;
    thread->restless = false;
    thread->gc_phase = GC_IDLE;
    thread->gc_ticks[GC_MARKING] = thread->gc_ticks[GC_SWEEPING] = 0;
    thread->counters = (struct counters){0};
    thread->rest_until = thread->last_cost = 0;
    thread->has_no_timer = thread->has_no_tap = false;
    thread_forget_ticks(thread);
    thread->joined_waiting = !holds_gvl;
    thread->trail.steps.count = 0;
    STORE(thread->left_at, holds_gvl ? 0 : now);
    STORE(thread->ready_at, 0);
    STORE(thread->away_ticks, 0);
    STORE(thread->skipped_ticks, 0);
}

static uint64_t within(uint64_t time, uint64_t from, uint64_t to)
{
    return time ? most(from, least(time, to)) : to;
}

struct wait ledger_advance(struct thread *thread, uint64_t now)
{
    if (thread->kernel.ring) native_frames_drain_kernel(thread);
    now = most(now, thread->at);
    uint64_t ready = LOAD(thread->ready_at), left = LOAD(thread->left_at);
    // Ruby 3.2 does not report the end of a time slice as giving up the GVL.
    left = within(left ? left : ready, thread->at, now);
    ready = within(ready, left, now);

    struct account *account = &thread->account;
    *(thread->gc_phase == GC_IDLE ? &account->held : &account->gc[thread->gc_phase]) +=
        left - thread->at;
    thread->at = now;
    return (struct wait){ready - left, now - ready, now};
}

uint64_t ledger_read_cpu(struct thread *thread)
{
    struct account *account = &thread->account;
    uint64_t spent = beyond(clock_cpu(LOAD(thread->tid)), thread->cpu);
    thread->cpu += spent;
    account->cpu += spent;
    if (VM_HAS_GVL_EVENTS)
        account->stalled = most(account->stalled, beyond(account->held, account->cpu));
    thread->synced_at = thread->at;
    return spent;
}

uint64_t ledger_due(uint64_t *owed, uint64_t length, uint64_t quantum)
{
    if (length >= quantum) return length;

    *owed += length;
    if (length == 0 || *owed < quantum) return 0;
    uint64_t due = *owed - *owed % quantum;
    *owed -= due;
    return due;
}

static uint64_t in_gc(const struct account *account)
{
    return account->gc[GC_MARKING] + account->gc[GC_SWEEPING];
}

// The CPU clock is not read at every change of state. Time with the GVL is taken to be on a CPU
// unless a reading showed otherwise, and what is left over was spent without it.
static uint64_t held_on_cpu(const struct account *account)
{
    return beyond(account->held, account->stalled);
}

uint64_t ledger_cpu_while_away(const struct account *account, uint64_t away)
{
    return least(away, beyond(account->cpu, held_on_cpu(account) + in_gc(account)));
}

static void pay_away(struct sample *sample, struct account *account, struct site site,
                     struct wait due, uint64_t blocked_samples, uint64_t ticks)
{
    uint64_t cpu = ledger_cpu_while_away(account, due.away), blocked = due.away - cpu;
    uint64_t end = due.end - due.queued;
    account->cpu -= cpu;
    native_frames_charge(sample, ACTIVITY_AWAY, site, site.stack,
                         (struct charge){STATE_RUNNING, ticks, cpu, cpu, end - blocked});
    sample_charge(sample, site, (struct charge){STATE_BLOCKED, blocked_samples, blocked, 0, end});
}

void ledger_pay_wait(struct sample *sample, struct account *account, struct site site,
                     struct wait due, struct wait real, uint64_t ticks)
{
    if (due.away) {
        bool mostly_blocked = 2 * ledger_cpu_while_away(account, due.away) < due.away;
        pay_away(sample, account, site, due, mostly_blocked,
                 mostly_blocked ? ticks : most(ticks, 1));
    }
    if (due.queued && sample->wall)
        gvl_history_charge(sample, site_marked(site, MARK_GVL_WAIT), due.queued,
                           real.end - real.queued, real.end);
    account->last_wait = site;
}

// Takes the time with the GVL out of the account, and returns the part of it spent off the CPU.
// CPU time that may belong to GC or to a wait stays behind.
static uint64_t take_held(struct account *account, uint64_t period, struct charge *running)
{
    uint64_t cpu = beyond(account->cpu, in_gc(account));
    cpu = most(least(cpu, held_on_cpu(account)), beyond(cpu, account->away));

    // Interrupts and the like are always there, and are not worth a row of their own.
    uint64_t off_cpu = beyond(account->held, cpu);
    if (off_cpu < period / 4) off_cpu = 0;

    running->cpu = cpu;
    running->wall = account->held - off_cpu;
    account->cpu -= cpu;
    account->held = account->stalled = 0;
    return off_cpu;
}

static void pay_off_cpu(struct sample *sample, struct site site, uint64_t length,
                        const struct charge *running)
{
    uint64_t samples = length >= sample->period;
    uint64_t end = running->end - running->wall;
    sample_charge(sample, site, (struct charge){STATE_BLOCKED, samples, length, 0, end});
}

struct site ledger_absent_site(const struct sample *sample, const struct thread *thread,
                               const struct walk *walk, enum mark mark)
{
    struct site site = sample_site(sample, stacks_shared(thread, walk));
    site.origin = scope_common(site.origin, walk->previous_scope);
    return site_marked(site, mark);
}

void ledger_pay_tick(struct sample *sample, struct thread *thread, const struct walk *walk)
{
    struct account *account = &thread->account;
    struct site site = sample_site(sample, walk->stack);
    struct charge running = {.state = STATE_RUNNING, .samples = thread->ticks, .end = thread->at};
    uint64_t off_cpu = take_held(account, sample->period, &running);

    if (off_cpu > LONG_ABSENCE * sample->period)
        pay_off_cpu(sample, ledger_absent_site(sample, thread, walk, MARK_OFF_CPU), off_cpu,
                    &running);
    else if (VM_HAS_GVL_EVENTS)
        pay_off_cpu(sample, site, off_cpu, &running);
    else
        account->held =
            off_cpu; // most likely a short wait, and the wait poller will catch a later one
    uint32_t around = thread->kernel.ring ? stacks_shared(thread, walk) : site.stack;
    native_frames_charge(sample, ACTIVITY_HELD, site, around, running);
    account->last_run = site;
}

static void pay_gc(struct sample *sample, struct account *account, struct site trigger,
                   enum gc_phase phase, struct charge charge)
{
    charge.state = STATE_GC;
    charge.wall = account->gc[phase];
    if (charge.wall == 0) return;

    charge.cpu = least(charge.wall, account->cpu);
    account->cpu -= charge.cpu;
    account->gc[phase] = 0;
    if (!sample->inline_gc) trigger.stack = 0;
    trigger = site_marked(site_marked(trigger, MARK_GC),
                          phase == GC_MARKING ? MARK_MARKING : MARK_SWEEPING);
    native_frames_charge(sample, (enum activity)phase, trigger, trigger.stack, charge);
}

void ledger_pay_gc(struct sample *sample, struct thread *thread, struct site trigger,
                   enum gc_phase phase)
{
    struct charge charge = {.samples = thread->gc_ticks[phase], .end = thread->at};
    thread->gc_ticks[phase] = 0;
    pay_gc(sample, &thread->account, trigger, phase, charge);
}

// A scope that has been left gets no more time.
static struct site site_or(struct site site, struct site here)
{
    bool usable =
        site.generation == recordings.generation && site.origin.scope == here.origin.scope;
    return usable ? site : here;
}

void ledger_pay_all(struct sample *sample, struct account *account, struct site here,
                    struct site absent, uint64_t now)
{
    struct site run = site_or(account->last_run, here), wait = site_or(account->last_wait, here);
    pay_away(sample, account, wait, (struct wait){account->away, 0, now}, 0, 0);
    account->away = 0;
    if (account->queued)
        sample_charge(sample, site_marked(wait, MARK_GVL_WAIT),
                      (struct charge){STATE_GVL_WAIT, 0, account->queued, 0, now});
    sample_charge(
        sample, wait,
        (struct charge){STATE_BLOCKED, 0, account->parked, 0, now, .followers_only = true});
    account->queued = account->parked = 0;

    pay_gc(sample, account, run, GC_MARKING, (struct charge){.end = now});
    pay_gc(sample, account, run, GC_SWEEPING, (struct charge){.end = now});

    struct charge running = {.state = STATE_RUNNING, .end = now};
    uint64_t off_cpu = take_held(account, sample->period, &running);
    pay_off_cpu(sample, off_cpu > LONG_ABSENCE * sample->period ? absent : run, off_cpu, &running);
    native_frames_charge(sample, ACTIVITY_HELD, run, run.stack, running);
}
