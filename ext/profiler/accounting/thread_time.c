#include "accounting/thread_time.h"

static uint64_t get(const _Atomic uint64_t *moment)
{
    return atomic_load_explicit(moment, memory_order_relaxed);
}

static void set(_Atomic uint64_t *moment, uint64_t now)
{
    atomic_store_explicit(moment, now, memory_order_relaxed);
}

void thread_time_open(struct thread_time *time, enum thread_state state, bool sees_waits,
                      uint64_t now, uint64_t cpu)
{
    time->sees_waits = sees_waits;
    time->at = time->cpu_read_at = now;
    time->cpu = cpu;
    time->unassigned = (struct unassigned_time){0};
    if (thread_time_state(time) == THREAD_EXITED) return;
    set(&time->left_at, now);
    atomic_store_explicit(&time->state, state, memory_order_release);
}

// Events come in any order: Ruby 3.2 reports the end of a time slice only as being ready, and a
// thread that finds an interrupt pending carries on after saying that it gives the GVL up.
void thread_time_change(struct thread_time *time, enum thread_event event, uint64_t now)
{
    enum thread_state before = thread_time_state(time), state = before;
    if (before == THREAD_EXITED) return;

    switch (event) {
    case EVENT_RELEASED:
        set(&time->left_at, now);
        state = THREAD_AWAY;
        break;
    case EVENT_READY:
    case EVENT_EXITED:
        if (thread_state_has_gvl(before)) set(&time->left_at, now);
        set(&time->ready_at, now);
        state = event == EVENT_READY ? THREAD_QUEUED : THREAD_EXITED;
        break;
    case EVENT_HOLDING:
        if (!thread_state_has_gvl(before)) state = THREAD_RUNNING;
        break;
    case EVENT_MARKING:
    case EVENT_SWEEPING:
        state = event == EVENT_MARKING ? THREAD_MARKING : THREAD_SWEEPING;
        break;
    case EVENT_NOT_COLLECTING:
        if (thread_state_has_gvl(before)) state = THREAD_RUNNING;
        break;
    }
    if (state != before) atomic_store_explicit(&time->state, state, memory_order_release);
}

static enum activity activity_with_gvl(enum thread_state state)
{
    if (state == THREAD_MARKING) return ACTIVITY_MARKING;
    return state == THREAD_SWEEPING ? ACTIVITY_SWEEPING : ACTIVITY_HELD;
}

static uint64_t within(uint64_t moment, uint64_t from, uint64_t to)
{
    return most(from, least(moment, to));
}

struct wait_time thread_time_advance(struct thread_time *time, uint64_t now)
{
    enum thread_state state = thread_time_state(time);
    now = most(state == THREAD_EXITED ? least(now, get(&time->ready_at)) : now, time->at);
    uint64_t left = thread_state_has_gvl(state) ? now : within(get(&time->left_at), time->at, now);
    uint64_t ready = state == THREAD_QUEUED ? within(get(&time->ready_at), left, now) : now;

    unassigned_add(&time->unassigned, activity_with_gvl(state), left - time->at);
    time->at = now;
    return (struct wait_time){ready - left, now - ready, now};
}

struct wait_time thread_time_resume(struct thread_time *time, uint64_t now)
{
    // With no word that it is ready, it was already queued when the recording began.
    if (thread_time_state(time) == THREAD_UNSEEN)
        thread_time_change(time, EVENT_READY, get(&time->left_at));
    struct wait_time wait = thread_time_advance(time, now);
    thread_time_change(time, EVENT_HOLDING, now);
    return wait;
}

static bool has_waited_since_reading(const struct thread_time *time)
{
    return get(&time->left_at) >= time->cpu_read_at;
}

bool thread_time_gc_needs_cpu(const struct thread_time *time)
{
    return time->at - time->cpu_read_at >= SHORTEST_STALL || has_waited_since_reading(time);
}

static void note_gc_stall(struct thread_time *time, uint64_t spent)
{
    enum activity phase = activity_with_gvl(thread_time_state(time));
    if (phase == ACTIVITY_HELD || has_waited_since_reading(time)) return;

    uint64_t *stalled = &time->unassigned.stalled[phase];
    *stalled =
        least(*stalled + beyond(time->at - time->cpu_read_at, spent), time->unassigned.wall[phase]);
}

uint64_t thread_time_add_cpu(struct thread_time *time, uint64_t cpu)
{
    struct unassigned_time *unassigned = &time->unassigned;
    uint64_t spent = beyond(cpu, time->cpu), *stalled = &unassigned->stalled[ACTIVITY_HELD];
    note_gc_stall(time, spent);
    time->cpu += spent;
    time->cpu_read_at = time->at;
    unassigned->cpu += spent;
    if (time->sees_waits) {
        *stalled = most(*stalled, beyond(unassigned->wall[ACTIVITY_HELD], unassigned->cpu));
        unassigned_settle_away(unassigned);
    }
    return spent;
}

void thread_time_add_cpu_after_run(struct thread_time *time, uint64_t cpu, uint64_t run)
{
    uint64_t *stalled = &time->unassigned.stalled[ACTIVITY_HELD];
    *stalled =
        least(*stalled + beyond(run, beyond(cpu, time->cpu)), time->unassigned.wall[ACTIVITY_HELD]);
    thread_time_add_cpu(time, cpu);
}

void thread_time_assume_cpu(struct thread_time *time)
{
    uint64_t run = time->at - time->cpu_read_at;
    time->cpu += run;
    time->unassigned.cpu += run;
    time->cpu_read_at = time->at;
}

void thread_time_add_cpu_as(struct thread_time *time, uint64_t cpu, enum activity activity)
{
    uint64_t spent = thread_time_add_cpu(time, cpu);
    unassigned_add(&time->unassigned, activity,
                   unassigned_take(&time->unassigned, ACTIVITY_HELD, spent));
}

enum activity thread_time_activity_at(const struct thread_time *time, uint64_t moment)
{
    enum thread_state state = thread_time_state(time);
    bool away = !thread_state_has_gvl(state) && moment >= get(&time->left_at);
    return away ? ACTIVITY_AWAY : activity_with_gvl(state);
}

uint64_t thread_time_last_seen(const struct thread_time *time)
{
    return most(time->at, thread_time_state(time) == THREAD_EXITED ? get(&time->ready_at) : 0);
}
