#include "signal/tick_sample.h"

#include "hooks/gc_events.h"
#include "samples/lost_ticks.h"
#include "samples/time_samples.h"
#include "samples/wait_samples.h"
#include "timers/thread_timers.h"

// What earlier ticks found the thread doing where its stack could not be read.
static void assign_unseen(struct sample *sample, struct thread *thread, const struct walk *walk)
{
    const uint64_t *wall = thread->time.unassigned.wall;
    for (enum activity phase = ACTIVITY_MARKING; phase <= ACTIVITY_SWEEPING; phase++)
        if (wall[phase] && !gc_events_are_hooked())
            time_samples_assign_work(sample, thread, sample_site(sample, walk->stack), phase);

    if (!VM_HAS_GVL_EVENTS && wall[ACTIVITY_AWAY])
        time_samples_assign_work(
            sample, thread,
            site_marked(stack_walk_shared_site(sample, thread, walk), MARK_WITHOUT_GVL),
            ACTIVITY_AWAY);
}

void tick_sample_take(struct thread *thread, enum jit jit, enum capture capture, uint64_t start)
{
    struct sample sample;
    struct walk walk;
    if (!time_samples_begin(&sample, thread)) {
        thread_forget_ticks(thread);
        return;
    }
    enum walk_result result =
        stack_walk(thread, sample.max_depth, jit, capture == CAPTURE_SIGNAL, &walk);
    if (result == WALKED) {
        assign_unseen(&sample, thread, &walk);
        if (LOAD(thread->ticks.counts[ACTIVITY_HELD]))
            time_samples_assign_tick(&sample, thread, &walk);
    }
    if (result == WALK_ABANDONED)
        pending_ticks_count(&thread->ticks, (struct counters){.abandoned_walks = 1});
    thread_forget_ticks(thread);
    wait_samples_note_tick(thread_timers_real_period(thread));
    lost_ticks_note_sample(thread);
    pending_ticks_throttle(&thread->ticks, start, clock_now());
    time_samples_end(&sample, thread, capture);
    thread_timers_on_sample(thread);
}
