#include "session/process.h"

#include <pthread.h>

#include "hooks/allocations.h"
#include "hooks/live_heap.h"
#include "hooks/thread_events.h"
#include "native/symbols.h"
#include "os/timer_thread.h"
#include "samples/suspended_fibers.h"
#include "samples/wait_samples.h"
#include "threads/gvl_history.h"
#include "timers/thread_timers.h"
#include "vm/other_threads/thread_wakeup.h"
#include "vm/ractors.h"
#include "vm/scheduler.h"

static volatile bool forked;

static _Thread_local bool wakeups_locked, sampler_locked;

// The wait is bounded, since a crash report can fork from inside our own code.
static bool lock_for_fork(bool (*try_lock)(void))
{
    uint64_t deadline = clock_now() + SECOND;
    bool locked;
    while (!(locked = try_lock()) && clock_now() < deadline) sched_yield();
    return locked;
}

// A thread without the GVL may be waking another, or changing the tables.
static void before_fork(void)
{
    wakeups_locked = lock_for_fork(vm_wakeups_try_lock);
    sampler_locked = lock_for_fork(sampler_try_lock);
    if (sampler_locked) timer_thread_before_fork();
}

static void in_forking_parent(void)
{
    if (sampler_locked) {
        timer_thread_in_forking_parent();
        sampler_unlock();
    }
    if (wakeups_locked) vm_wakeups_unlock();
}

// Also runs between the fork and the exec of a spawn, so it does only what is safe there.
static void in_forked_child(void)
{
    forked = true;
    vm_wakeups_after_fork();
    sampler_unlock();
    STORE(recordings.active, false);
    os_forget_thread_id();
    thread_timers_after_fork();
    timer_thread_after_fork();
    symbols_after_fork();
    vm_forget_native_readers();
}

void process_watch(void)
{
    pthread_atfork(before_fork, in_forking_parent, in_forked_child);
}

// The wait is bounded, since a trap handler can hold a thread up in there.
void process_wait_for_others(void)
{
    uint64_t deadline = clock_now() + 10 * SECOND;
    while (
        (live_heap_other_is_finalizing() || vm_others_are_in_hooks() || vm_has_native_readers()) &&
        clock_now() < deadline)
        rb_thread_wait_for((struct timeval){.tv_usec = 1000});
}

// A recording that followed only the parent's other threads has nothing left to follow.
static struct recording *first_orphan(const struct thread *self)
{
    struct recording *each = recordings.following;
    while (each && self && recording_covers(each, self->fiber.scope)) each = each->next;
    return each;
}

void process_after_fork(void)
{
    if (!forked) return;
    forked = false;

    sampler_lock();
    uint64_t now = clock_now();
    struct thread *survivor = thread_events_after_fork();
    suspended_fibers_sweep(true);
    gvl_history_clear();
    allocations_forget();
    live_heap_after_fork();
    vm_forget_others_in_hooks();
    recordings_clear(now);
    thread_timers_reclaim_signal();
    for (struct recording *orphan; (orphan = first_orphan(survivor));)
        thread_timers_remove_recording(orphan, now);
    thread_timers_update_all(true, now);
    if (survivor == thread_self() && survivor && LOAD(recordings.active))
        wait_samples_note_held(survivor, now);
    sampler_unlock();
}

void process_watch_threads(void)
{
    process_after_fork();
    thread_events_watch(process_after_fork);
}

void process_shut_down(void)
{
    if (recordings.shut_down) return;

    sampler_lock();
    recordings_shut_down();
    thread_timers_update_all(true, 0);
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        thread_timers_close(thread);
    sampler_unlock();
}
