#include "hooks/gc_events.h"

#include "hooks/gvl_events.h"
#include "os/clock.h"
#include "signal/signal_handler.h"
#include "threads/native_frames.h"
#include "timers/thread_timers.h"

static volatile bool hooked;

static bool is_due(const struct sample *sample, const struct thread *thread, enum gc_phase phase)
{
    uint64_t owed = thread->account.gc[phase];
    if (sample->timeline || native_frames_wait(sample->natives, (enum activity)phase))
        return owed > 0;
    return owed >= sample->period * (sample->natives ? NATIVE_PATIENCE : 1);
}

// Mid-pause, objects may be on the move. The stack is read only once the pause is over.
static void pay(struct thread *thread, bool pause_is_over)
{
    struct sample sample;
    struct walk walk = {0};
    if (!sample_begin_thread(&sample, thread)) return;
    if (!pause_is_over && (sample.inline_gc || !sample.timeline)) return;

    bool due[GC_PHASES] = {is_due(&sample, thread, GC_MARKING),
                           is_due(&sample, thread, GC_SWEEPING)};
    if (!due[GC_MARKING] && !due[GC_SWEEPING]) return;
    if (sample.inline_gc && !capture_own_stack(&sample, thread, &walk)) return;

    ledger_read_cpu(thread);
    for (enum gc_phase phase = 0; phase < GC_PHASES; phase++)
        if (due[phase]) ledger_pay_gc(&sample, thread, sample_site(&sample, walk.stack), phase);
    thread_timers_check_signal(thread->at);
}

static void on_gc(enum gc_phase phase)
{
    struct thread *thread = thread_self();
    if (!thread || !LOAD(thread->period) || thread->gc_phase == phase) return;

    uint64_t now = clock_now();
    sampler_lock();
    gvl_note_held(thread, now);
    ledger_advance(thread, now);
    if (thread->gc_phase != GC_IDLE) pay(thread, phase == GC_IDLE);
    thread->gc_phase = phase;
    sampler_unlock();
}

void gc_events_update(void)
{
    const struct demands *demands = &recordings.demands;
    // Beside Ractors, even an empty GC hook can make Ruby free live objects.
    hooked = LOAD(recordings.active) && !recordings.beside_ractors &&
             (VM_GC_HOOKS_ARE_FREE || demands->timeline);
    vm_watch_gc(hooked ? on_gc : NULL);
    gc_events_check_hook();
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
