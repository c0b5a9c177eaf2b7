#include "samples/checkpoint.h"

#include "hooks/gvl_events.h"
#include "os/clock.h"
#include "samples/suspended_fibers.h"
#include "signal/signal_handler.h"
#include "threads/native_frames.h"
#include "vm/scheduler.h"

static struct site unseen_site(const struct sample *sample, enum mark mark)
{
    return site_marked(sample_site(sample, 0), mark);
}

void settle_unseen(VALUE identity, VALUE chain, struct account *account, uint64_t now)
{
    struct sample sample;
    if (sample_begin(&sample, identity, chain))
        ledger_pay_all(&sample, account, unseen_site(&sample, MARK_NOT_SAMPLED),
                       unseen_site(&sample, MARK_OFF_CPU), now);
    else
        account_reset(account);
}

// Where the thread is, and where a long absence from the CPU belongs.
static void locate(const struct sample *sample, struct thread *thread, bool alive,
                   struct site *here, struct site *absent)
{
    struct walk walk;
    bool is_self = thread == thread_self();
    if (alive &&
        (is_self ? capture_own_stack(sample, thread, &walk)
                 : stacks_walk(thread, sample->max_depth, MARK_NONE, false, &walk) == WALKED)) {
        *here = sample_site(sample, walk.stack);
        *absent = ledger_absent_site(sample, thread, &walk, MARK_OFF_CPU);
        return;
    }
    *here = sample_site(sample, stacks_from_backtrace(thread->backtrace, sample->max_depth));
    bool is_wait = !VM_HAS_GVL_EVENTS && !NIL_P(thread->backtrace);
    *absent = is_wait ? *here : unseen_site(sample, MARK_OFF_CPU);
}

void settle_thread(struct thread *thread, uint64_t now, bool alive)
{
    if (!LOAD(thread->period)) return;
    if (thread == thread_self() && alive) gvl_note_held(thread, now);

    struct wait wait = ledger_advance(thread, now);
    struct sample sample;
    struct site here, absent;
    ledger_read_cpu(thread);
    if (sample_begin_thread(&sample, thread)) {
        locate(&sample, thread, alive, &here, &absent);
        if (wait.away || wait.queued)
            ledger_pay_wait(&sample, &thread->account, here, wait, wait,
                            atomic_exchange(&thread->away_ticks, 0));
        ledger_pay_all(&sample, &thread->account, here, absent, now);
        sample_end(&sample, thread, CAPTURE_AUTO);
    } else {
        account_reset(&thread->account);
    }
    if (account_owes(&thread->others)) settle_unseen(thread->identity, Qnil, &thread->others, now);
    thread_forget_ticks(thread);
    for (enum activity each = 0; each < ACTIVITIES; each++)
        native_frames_drop(&thread->natives, each);
    thread->backtrace = Qnil;
}

void settle_recording(const struct recording *recording, uint64_t now)
{
    if (recording->options.follow) {
        for (struct thread *thread = threads_followed(); thread; thread = thread->next_followed)
            if (recording_covers(recording, thread->scope)) settle_thread(thread, now, true);
    } else {
        for (struct thread *thread = NULL; (thread = threads_next(thread));)
            settle_thread(thread, now, true);
    }
    suspended_fibers_settle(recording, now);
}

void settle_prepare(const struct recording *recording)
{
    suspended_fibers_prepare(recording);
    if (VM_WALKS_OTHER_THREADS) return;

    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        if (thread == thread_self() || !LOAD(thread->period)) continue;
        if (!recording_covers(recording, thread->scope)) continue;

        VALUE value = thread->value;
        VALUE backtrace = vm_backtrace(value, recording->options.max_depth + 1);
        if (thread->value == value) thread->backtrace = backtrace;
    }
}

void settle_if_absent(struct thread *thread)
{
    uint64_t now = clock_now(), period = thread ? LOAD(thread->period) : 0;
    if (period == 0 || beyond(now, thread->at) < LONG_ABSENCE * period) return;

    sampler_lock();
    settle_thread(thread, now, true);
    sampler_unlock();
}
