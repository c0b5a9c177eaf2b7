#include "samples/suspended_fibers.h"

#include "samples/time_samples.h"
#include "vm/scheduler.h"

// A suspended fiber is kept alive, with its stack, even if the program has abandoned it.
enum { MOST_SUSPENDED = 4096, BUCKETS = 1024 };
#define BRIEF_RUN (20 * MICROSECOND)

struct suspended {
    VALUE fiber;
    VALUE identity;
    VALUE chain;
    VALUE backtrace;
    uint64_t since;
    struct fiber_time time;
    struct suspended *next_in_bucket;
    uint32_t index;
};

static struct suspended *buckets[BUCKETS];
static struct suspended *all[MOST_SUSPENDED];
static uint32_t count;

static struct suspended **link_to(VALUE fiber)
{
    struct suspended **link = &buckets[hash_mix(0, fiber) % BUCKETS];
    while (*link && (*link)->fiber != fiber) link = &(*link)->next_in_bucket;
    return link;
}

static void release(struct suspended *suspended)
{
    *link_to(suspended->fiber) = suspended->next_in_bucket;
    all[suspended->index] = all[--count];
    all[suspended->index]->index = suspended->index;
    free(suspended);
}

static void suspend(const struct thread *thread, struct fiber_time *time, uint64_t now)
{
    VALUE fiber = thread->fiber.value, chain = thread->fiber.scope;
    if (*link_to(fiber)) release(*link_to(fiber));
    bool alive = fiber && RTEST(rb_fiber_alive_p(fiber));
    struct suspended *suspended =
        alive && count < MOST_SUSPENDED ? malloc(sizeof *suspended) : NULL;
    if (!suspended) {
        if (alive) recordings_warn(WARNING_TOO_MANY_FIBERS);
        time_samples_assign_unseen(thread->identity, chain, time, now);
        return;
    }
    *suspended = (struct suspended){fiber, thread->identity, chain, Qnil, now, *time, NULL, count};
    all[count++] = *link_to(fiber) = suspended;
}

static void resume(struct thread *thread, struct suspended *suspended, VALUE chain, uint64_t now)
{
    struct unassigned_time *time = &thread->time.unassigned;
    struct sample sample;
    struct walk walk;
    uint64_t length = beyond(now, suspended->since);
    thread_swap_time(thread, &suspended->time);
    release(suspended);
    if (!sample_begin(&sample, thread->identity, chain) || !sample.wall) return;

    uint64_t due = unassigned_wait_due(time, ACTIVITY_SUSPENDED, length, sample.period);
    if (due && stack_walk(thread, sample.max_depth, JIT_NONE, false, &walk) == WALKED)
        time_samples_assign_suspension(&sample, &thread->sites, walk.stack, due, now);
    else
        unassigned_add(time, ACTIVITY_SUSPENDED, due);
}

// Switches can be very frequent, so a brief run is taken to have been on the CPU.
static void end_run(struct thread *thread, uint64_t now)
{
    thread_advance(thread, now);
    if (thread->time.at - thread->time.cpu_read_at > BRIEF_RUN)
        thread_read_cpu(thread);
    else
        thread_time_assume_cpu(&thread->time);
}

void suspended_fibers_switch(struct thread *thread, VALUE fiber, VALUE chain)
{
    bool was_followed = scope_is_followed(thread->fiber.scope), followed = scope_is_followed(chain);
    if (!was_followed && !followed) return;

    uint64_t now = clock_now();
    if (thread_period(thread))
        end_run(thread, now);
    else
        thread_open_time(thread, true, now);
    // The pending tick's time leaves with its fiber.
    thread_forget_ticks(thread);

    struct fiber_time left = thread_swap_time(thread, NULL);
    if (was_followed)
        suspend(thread, &left, now);
    else
        thread->unfollowed = left;

    struct suspended *suspended = *link_to(fiber);
    if (suspended) {
        resume(thread, suspended, chain, now);
    } else if (!followed) {
        thread_swap_time(thread, &thread->unfollowed);
        thread->unfollowed = (struct fiber_time){0};
    }
}

// A request did not wait for a fiber that it leaves suspended, such as an Enumerator's.
static bool counts_last_wait(const struct recording *recording, const struct suspended *suspended)
{
    return recording->options.follow &&
           (!recording->options.request || suspended->fiber == recording->fiber);
}

void suspended_fibers_prepare(const struct recording *recording)
{
    if (!recording->options.follow || !recording->options.wall) return;

    uint64_t now = clock_now();
    for (uint32_t index = 0; index < count; index++) {
        const struct suspended *suspended = all[index];
        if (!recording_covers(recording, suspended->chain) ||
            !counts_last_wait(recording, suspended) ||
            beyond(now, suspended->since) < recording->options.interval)
            continue;

        // Other threads may run meanwhile, and the fiber with them.
        VALUE fiber = suspended->fiber;
        VALUE backtrace = vm_backtrace(fiber, recording->options.max_depth + 1);
        if (*link_to(fiber)) (*link_to(fiber))->backtrace = backtrace;
    }
}

static void assign_last_wait(struct suspended *suspended, uint64_t now)
{
    struct sample sample;
    uint64_t length = beyond(now, suspended->since);
    suspended->since = now;
    if (!NIL_P(suspended->backtrace) &&
        sample_begin(&sample, suspended->identity, suspended->chain))
        time_samples_assign_suspension(&sample, &suspended->time.sites,
                                       stack_walk_backtrace(suspended->backtrace, sample.max_depth),
                                       length, now);
    else
        unassigned_add(&suspended->time.unassigned, ACTIVITY_SUSPENDED, length);
    suspended->backtrace = Qnil;
}

void suspended_fibers_checkpoint(const struct recording *recording, uint64_t now)
{
    for (uint32_t index = 0; index < count; index++) {
        struct suspended *suspended = all[index];
        if (!recording_covers(recording, suspended->chain)) continue;
        if (counts_last_wait(recording, suspended)) assign_last_wait(suspended, now);
        time_samples_assign_unseen(suspended->identity, suspended->chain, &suspended->time, now);
    }
}

void suspended_fibers_assign_unfollowed(struct thread *thread, uint64_t now)
{
    if (!unassigned_is_empty(&thread->unfollowed.unassigned))
        time_samples_assign_unseen(thread->identity, Qnil, &thread->unfollowed, now);
}

void suspended_fibers_sweep(bool every)
{
    for (uint32_t index = count; index > 0; index--)
        if (every || !scope_is_followed(all[index - 1]->chain)) release(all[index - 1]);
}

void suspended_fibers_mark(void)
{
    for (uint32_t index = 0; index < count; index++) {
        const struct suspended *suspended = all[index];
        rb_gc_mark(suspended->fiber);
        rb_gc_mark(suspended->identity);
        rb_gc_mark(suspended->chain);
        rb_gc_mark(suspended->backtrace);
        fiber_time_mark(&suspended->time);
    }
}
