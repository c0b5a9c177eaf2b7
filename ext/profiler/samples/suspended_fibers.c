#include "samples/suspended_fibers.h"

#include "os/clock.h"
#include "samples/checkpoint.h"
#include "samples/time_samples.h"
#include "vm/scheduler.h"

// A parked fiber is kept alive, with its stack, even if the program has abandoned it.
enum { MOST_PARKED = 4096, BUCKETS = 1024 };
#define BRIEF_RUN (20 * MICROSECOND)

struct parked {
    VALUE fiber;
    VALUE identity;
    VALUE chain;
    VALUE backtrace;
    uint64_t since;
    struct account account;
    struct parked *next_in_bucket;
    uint32_t index;
};

static struct parked *buckets[BUCKETS];
static struct parked *lot[MOST_PARKED];
static uint32_t count;

static struct parked **link_to(VALUE fiber)
{
    struct parked **link = &buckets[hash_mix(0, fiber) % BUCKETS];
    while (*link && (*link)->fiber != fiber) link = &(*link)->next_in_bucket;
    return link;
}

static void release(struct parked *parked)
{
    *link_to(parked->fiber) = parked->next_in_bucket;
    lot[parked->index] = lot[--count];
    lot[parked->index]->index = parked->index;
    free(parked);
}

static bool is_followed(VALUE chain)
{
    return !NIL_P(scope_find(chain, SCOPE_FOLLOW));
}

static void park(struct thread *thread, uint64_t now)
{
    if (*link_to(thread->fiber)) release(*link_to(thread->fiber));
    bool alive = thread->fiber && RTEST(rb_fiber_alive_p(thread->fiber));
    struct parked *parked = alive && count < MOST_PARKED ? malloc(sizeof *parked) : NULL;
    if (!parked) {
        if (alive) recordings_warn(WARNING_TOO_MANY_FIBERS);
        settle_unseen(thread->identity, thread->scope, &thread->account, now);
        return;
    }
    *parked =
        (struct parked){thread->fiber, thread->identity, thread->scope, Qnil, now, thread->account};
    parked->index = count;
    lot[count++] = *link_to(thread->fiber) = parked;
}

static void pay_parked(struct sample *sample, struct account *account, uint32_t stack, uint64_t due,
                       uint64_t now)
{
    account->last_wait = sample_site(sample, stack);
    sample_charge(sample, account->last_wait,
                  (struct charge){STATE_BLOCKED, 1, due, 0, now, .followers_only = true});
}

static void unpark(struct thread *thread, struct parked *parked, VALUE chain, uint64_t now)
{
    struct account *account = &thread->account;
    struct sample sample;
    struct walk walk;
    uint64_t length = beyond(now, parked->since);
    *account = parked->account;
    release(parked);
    if (!sample_begin(&sample, thread->identity, chain) || !sample.wall) return;

    uint64_t due = ledger_due(&account->parked, length, sample.period);
    if (due && stacks_walk(thread, sample.max_depth, MARK_NONE, false, &walk) == WALKED)
        pay_parked(&sample, account, walk.stack, due, now);
    else
        account->parked += due;
}

// Switches can be very frequent, so a brief run is taken to have been on the CPU. The next real
// reading makes up for any error.
static void close_run(struct thread *thread, uint64_t now)
{
    ledger_advance(thread, now);
    uint64_t run = thread->at - thread->synced_at;
    if (run > BRIEF_RUN) {
        ledger_read_cpu(thread);
        return;
    }
    thread->cpu += run;
    thread->account.cpu += run;
    thread->synced_at = thread->at;
}

void suspended_fibers_switch(struct thread *thread, VALUE fiber, VALUE chain)
{
    bool was_followed = is_followed(thread->scope), followed = is_followed(chain);
    if (!was_followed && !followed) return;

    uint64_t now = clock_now();
    if (LOAD(thread->period))
        close_run(thread, now);
    else
        ledger_open(thread, now);
    // The pending tick's time leaves with its fiber.
    thread_forget_ticks(thread);

    if (was_followed)
        park(thread, now);
    else
        thread->others = thread->account;

    struct parked *parked = *link_to(fiber);
    if (parked) {
        unpark(thread, parked, chain, now);
    } else if (followed) {
        account_reset(&thread->account);
    } else {
        thread->account = thread->others;
        account_reset(&thread->others);
    }
}

void suspended_fibers_prepare(const struct recording *recording)
{
    if (!recording->options.follow || !recording->options.wall) return;

    uint64_t now = clock_now();
    for (uint32_t index = 0; index < count; index++) {
        const struct parked *parked = lot[index];
        if (!recording_covers(recording, parked->chain)) continue;
        if (beyond(now, parked->since) < recording->options.interval) continue;

        // Other threads may run meanwhile, and the fiber with them.
        VALUE fiber = parked->fiber;
        VALUE backtrace = vm_backtrace(fiber, recording->options.max_depth + 1);
        if (*link_to(fiber)) (*link_to(fiber))->backtrace = backtrace;
    }
}

static void settle(struct parked *parked, const struct recording *recording, uint64_t now)
{
    struct sample sample;
    if (recording->options.follow) {
        uint64_t length = beyond(now, parked->since);
        parked->since = now;
        if (!NIL_P(parked->backtrace) && sample_begin(&sample, parked->identity, parked->chain))
            pay_parked(&sample, &parked->account,
                       stacks_from_backtrace(parked->backtrace, sample.max_depth), length, now);
        else
            parked->account.parked += length;
        parked->backtrace = Qnil;
    }
    settle_unseen(parked->identity, parked->chain, &parked->account, now);
}

void suspended_fibers_settle(const struct recording *recording, uint64_t now)
{
    for (uint32_t index = 0; index < count; index++)
        if (recording_covers(recording, lot[index]->chain)) settle(lot[index], recording, now);
}

void suspended_fibers_sweep(bool all)
{
    for (uint32_t index = count; index > 0; index--)
        if (all || !is_followed(lot[index - 1]->chain)) release(lot[index - 1]);
}

void suspended_fibers_mark(void)
{
    for (uint32_t index = 0; index < count; index++) {
        const struct parked *parked = lot[index];
        rb_gc_mark(parked->fiber);
        rb_gc_mark(parked->identity);
        rb_gc_mark(parked->chain);
        rb_gc_mark(parked->backtrace);
        account_mark(&parked->account);
    }
}
