#include "hooks/gvl_events.h"

#include "samples/lost_ticks.h"
#include "samples/wait_samples.h"
#include "threads/gvl_history.h"
#include "timers/thread_timers.h"
#include "vm/scheduler.h"

static atomic_bool keeps_states;

void gvl_events_note_state(struct thread *thread, enum gvl_state state)
{
    if (thread && LOAD(keeps_states)) STORE(thread->gvl, state);
}

static void note_own_state(enum gvl_state state)
{
    if (LOAD(keeps_states)) gvl_events_note_state(thread_self(), state);
}

// On Ruby 3.2 a new thread can have the native thread, and so the record, of one that has exited.
static struct thread *watched_self(void)
{
    struct thread *thread = LOAD(recordings.active) ? thread_self() : NULL;
    return thread && thread_time_state(&thread->time) != THREAD_EXITED ? thread : NULL;
}

// A run that has gone a while with no tick may have been kept off its CPU. Unless the clock is read
// now, it would be given the CPU time of what the thread computes without the GVL.
static void look_for_stall(struct thread *thread, uint64_t now)
{
    uint64_t period = thread_period(thread), run = beyond(now, thread->time.at);
    if (period == 0 || run <= least(period, SHORTEST_STALL)) return;

    sampler_lock();
    thread_advance(thread, now);
    thread_time_add_cpu_after_run(&thread->time, clock_cpu(LOAD(thread->tid)), run);
    sampler_unlock();
}

static void on_suspended(void)
{
    note_own_state(GVL_RELEASED);
    struct thread *thread = watched_self();
    if (!thread) return;

    uint64_t now = clock_now();
    thread_time_change(&thread->time, EVENT_RELEASED, now);
    if (gvl_history_current() != thread) return;
    look_for_stall(thread, now);
    gvl_history_release(now);
    thread_timers_pause(thread);
}

static void on_ready(void *tag)
{
    struct thread *thread = tag;
    gvl_events_note_state(thread, GVL_WANTED);
    if (thread && LOAD(recordings.active))
        thread_time_change(&thread->time, EVENT_READY, clock_now());
}

static void on_resumed(void)
{
    note_own_state(GVL_HELD);
    struct thread *thread = watched_self();
    if (!thread) return;

    uint64_t now = clock_now();
    sampler_lock();
    if (thread_period(thread)) {
        wait_samples_end_wait(thread, now);
        if (lost_ticks_found(thread)) thread_timers_restart(thread);
        thread_timers_check_signal(now);
        thread_timers_on_resumed(thread, gvl_history_current() != thread);
    } else {
        thread_time_change(&thread->time, EVENT_HOLDING, now);
    }
    gvl_history_note(thread, now);
    sampler_unlock();
}

static void on_exited(void)
{
    struct thread *thread = watched_self();
    if (!thread) return;

    // Its end was not reported, and Ruby is about to free the stack that ticks arrive on.
    sampler_lock();
    if (LOAD(thread->tid) == os_thread_id()) {
        thread_time_change(&thread->time, EVENT_EXITED, clock_now());
        thread_timers_close(thread);
    }
    sampler_unlock();
}

static void *own_tag(void)
{
    return watched_self();
}

void gvl_events_watch(void)
{
    static const struct vm_gvl_hooks hooks = {on_suspended, on_ready, on_resumed, on_exited,
                                              own_tag};
    vm_watch_gvl(&hooks);
}

void gvl_events_keep_states(void)
{
    gvl_events_watch();
    STORE(keeps_states, true);
    note_own_state(GVL_HELD);
}
