#include "samples/checkpoint.h"

#include "samples/lost_ticks.h"
#include "samples/suspended_fibers.h"
#include "samples/time_samples.h"
#include "samples/wait_samples.h"
#include "timers/thread_timers.h"
#include "vm/scheduler.h"

static bool was_long_absent(const struct sample *sample, const struct thread *thread)
{
    return unassigned_off_cpu(&thread->time.unassigned) > LONG_ABSENCE * sample->period;
}

static void assign_absence(struct sample *sample, struct thread *thread, const struct walk *walk)
{
    time_samples_assign_absence(sample, thread, stack_walk_shared_site(sample, thread, walk),
                                UINT64_MAX);
}

// The calling thread is inside the profiler, so its stack says only what it was inside meanwhile.
static void assign_own_absence(struct sample *sample, struct thread *thread)
{
    struct walk walk;
    if (was_long_absent(sample, thread) && stack_walk_own(sample, thread, &walk))
        assign_absence(sample, thread, &walk);
}

// Returns where another thread is waiting.
static struct site locate_other(struct sample *sample, struct thread *thread)
{
    struct walk walk;
    if (stack_walk(thread, sample->max_depth, JIT_NONE, false, &walk) == WALKED) {
        if (was_long_absent(sample, thread)) assign_absence(sample, thread, &walk);
        return sample_site(sample, walk.stack);
    }
    struct site site =
        sample_site(sample, stack_walk_backtrace(thread->backtrace, sample->max_depth));
    if (!VM_HAS_GVL_EVENTS && !NIL_P(thread->backtrace) && was_long_absent(sample, thread))
        time_samples_assign_polled_wait(sample, thread, site);
    return site;
}

static void assign_all(struct sample *sample, struct thread *thread, struct wait_time wait,
                       bool alive)
{
    bool is_other = alive && thread != thread_self();
    struct site waiting =
        is_other ? locate_other(sample, thread) : time_samples_unsampled_site(sample);
    if (alive && !is_other) assign_own_absence(sample, thread);
    if (wait.away || wait.queued) time_samples_assign_wait(sample, thread, waiting, wait, wait);

    struct fiber_time rest = thread_swap_time(thread, NULL);
    time_samples_assign_rest(sample, &rest, waiting, wait.end);
    thread_swap_time(thread, &rest);
    time_samples_end(sample, thread, CAPTURE_AUTO);
}

void checkpoint_thread(struct thread *thread, uint64_t now, bool alive)
{
    if (!thread_period(thread)) return;
    if (thread == thread_self() && alive) wait_samples_note_held(thread, now);
    thread_time_change(&thread->time, EVENT_NOT_COLLECTING, now);

    struct sample sample;
    struct wait_time wait = thread_advance(thread, now);
    if (lost_ticks_found(thread) && alive) thread_timers_restart(thread);
    thread_read_cpu(thread);
    if (time_samples_begin(&sample, thread)) assign_all(&sample, thread, wait, alive);
    suspended_fibers_assign_unfollowed(thread, now);
    thread_forget_ticks(thread);
    for (enum activity each = 0; each < ACTIVITIES; each++)
        native_frames_drop(&thread->natives, each);
    thread->backtrace = Qnil;
}

void checkpoint_recording(const struct recording *recording, uint64_t now)
{
    if (recording->options.follow) {
        for (struct thread *thread = threads_followed(); thread; thread = thread->next_followed)
            if (recording_covers(recording, thread->fiber.scope))
                checkpoint_thread(thread, now, true);
    } else {
        for (struct thread *thread = NULL; (thread = threads_next(thread));)
            checkpoint_thread(thread, now, true);
    }
    suspended_fibers_checkpoint(recording, now);
}

void checkpoint_prepare(const struct recording *recording)
{
    suspended_fibers_prepare(recording);
    if (VM_WALKS_OTHER_THREADS) return;

    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        if (thread == thread_self() || !thread_period(thread)) continue;
        if (!recording_covers(recording, thread->fiber.scope)) continue;

        VALUE value = thread->value;
        VALUE backtrace = vm_backtrace(value, recording->options.max_depth + 1);
        if (thread->value == value) thread->backtrace = backtrace;
    }
}

void checkpoint_absence(struct thread *thread)
{
    uint64_t now = clock_now(), period = thread ? thread_period(thread) : 0;
    if (period == 0 || beyond(now, thread->time.at) < LONG_ABSENCE * period) return;

    struct sample sample;
    sampler_lock();
    thread_advance(thread, now);
    thread_read_cpu(thread);
    if (time_samples_begin(&sample, thread)) assign_own_absence(&sample, thread);
    sampler_unlock();
}
