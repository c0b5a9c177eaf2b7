#include "hooks/gc_events.h"

#include "samples/lost_ticks.h"
#include "samples/size_samples.h"
#include "samples/time_samples.h"
#include "samples/wait_samples.h"
#include "timers/thread_timers.h"
#include "vm/gc.h"
#include "vm/ractors.h"

static volatile bool hooked;

static bool is_due(const struct sample *sample, const struct thread *thread, enum activity phase)
{
    uint64_t pending = thread->time.unassigned.wall[phase];
    if (sample->timeline || native_frames_pending(sample->natives, phase)) return pending > 0;
    return pending >= sample->period * (sample->natives ? NATIVE_PATIENCE : 1);
}

// Mid-pause, objects may be on the move. The stack is read only once the pause is over.
static void assign(struct thread *thread, bool pause_is_over)
{
    struct sample sample;
    struct walk walk = {0};
    if (!time_samples_begin(&sample, thread)) return;
    if (!pause_is_over && (sample.inline_gc || !sample.timeline)) return;

    bool marked = is_due(&sample, thread, ACTIVITY_MARKING);
    bool swept = is_due(&sample, thread, ACTIVITY_SWEEPING);
    if (!marked && !swept) return;
    if (sample.inline_gc && !stack_walk_own(&sample, thread, &walk)) return;

    if (!thread_has_read_cpu(thread)) thread_read_cpu(thread);
    struct site site = sample_site(&sample, walk.stack);
    if (marked) time_samples_assign_work(&sample, thread, site, ACTIVITY_MARKING);
    if (swept) time_samples_assign_work(&sample, thread, site, ACTIVITY_SWEEPING);
}

static void on_gc(enum gc_phase phase)
{
    static const enum thread_state STATES_BY_PHASE[] = {THREAD_RUNNING, THREAD_MARKING,
                                                        THREAD_SWEEPING};
    static const enum thread_event EVENTS[] = {EVENT_NOT_COLLECTING, EVENT_MARKING, EVENT_SWEEPING};
    struct thread *thread = thread_self();
    if (!thread || !thread_period(thread)) return;
    if (thread_time_state(&thread->time) == STATES_BY_PHASE[phase]) return;

    uint64_t now = clock_now();
    sampler_lock();
    wait_samples_note_held(thread, now);
    thread_advance(thread, now);
    if (thread_time_gc_needs_cpu(&thread->time)) thread_read_cpu(thread);
    if (thread_time_state(&thread->time) != THREAD_RUNNING) assign(thread, phase == GC_IDLE);
    thread_time_change(&thread->time, EVENTS[phase], now);
    if (phase == GC_IDLE) {
        if (lost_ticks_found(thread)) thread_timers_restart(thread);
        thread_timers_check_signal(now);
    }
    sampler_unlock();
    if (phase == GC_IDLE) size_samples_note_heap();
}

void gc_events_update(void)
{
    const struct demands *demands = &recordings.demands;
    // Beside Ractors, even an empty GC hook can make Ruby free live objects.
    hooked = LOAD(recordings.active) && !vm_has_other_ractors() &&
             (VM_GC_HOOKS_ARE_FREE || demands->timeline);
    vm_watch_gc(hooked ? on_gc : NULL);
    gc_events_check_hook();
    size_samples_note_heap();
}

// Ticks keep the totals right, so only a timeline loses anything.
void gc_events_check_hook(void)
{
    if (!recordings.demands.timeline || gc_events_are_hooked()) return;
    sampler_lock();
    for (struct recording *each = NULL; (each = recordings_next(each));)
        if (each->options.timeline) each->samples.warnings |= WARNING_PAUSES_UNTIMED;
    sampler_unlock();
}

bool gc_events_are_hooked(void)
{
    return hooked && !vm_gc_hook_was_lost();
}
