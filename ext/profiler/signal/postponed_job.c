#include "signal/postponed_job.h"

#include "hooks/fiber_events.h"
#include "hooks/live_heap.h"
#include "hooks/thread_events.h"
#include "samples/stack_walk.h"
#include "samples/wait_samples.h"
#include "signal/tick_sample.h"
#include "timers/thread_timers.h"
#include "timers/wait_poller.h"
#include "vm/scheduler.h"

static void sample(struct thread *thread, uint64_t now)
{
    wait_samples_note_held(thread, now);
    // First, or a tick that got in between a wait and its job would take the wait's time.
    if (!VM_HAS_GVL_EVENTS && wait_poller_asked_at())
        wait_samples_end_polled_wait(thread, wait_poller_asked_at(), now);
    if (thread->ticks.job_requested) {
        uint64_t start = thread_read_cpu_in_sample(thread, now);
        tick_sample_take(thread, thread->ticks.jit, CAPTURE_JOB, start);
    }
    thread_timers_check_signal(now);
}

void postponed_job_run(void)
{
    struct thread *thread = thread_self();
    bool is_recorded = thread && thread_period(thread);
    if (thread) live_heap_recover();
    if (is_recorded) thread_events_protect_self();
    if (is_recorded && stack_walk_is_between_fibers(thread))
        fiber_events_switch(thread, rb_fiber_current(), vm_thread_fiber_value(thread->value));

    uint64_t now = clock_now();
    sampler_lock();
    if (is_recorded) sample(thread, now);
    if (!VM_HAS_GVL_EVENTS) wait_poller_note_job(thread);
    sampler_unlock();
}
