#include "timers/wait_poller.h"

#include "os/wakeup.h"
#include "vm/job.h"

#define LONGEST_NAP (10 * MILLISECOND)

static struct {
    uint64_t period;
    uint64_t asked_at; // 0 unless a job was asked for that has not run
    uint64_t runs;
    const struct thread *runner;
    struct wakeup job_ran;
    bool waiting; // for that
    bool alive;
} poller;

// A request from outside races with a thread that is running jobs (see vm/job.c). One that sleeps
// is not, and nor is any other if no tick has come for a while.
static bool is_quiet(uint64_t runs_before)
{
    sampler_lock();
    const struct thread *runner = poller.runner;
    bool idle = runner && (threads_count() == 1 || poller.runs == runs_before);
    sampler_unlock();
    return idle &&
           (LOAD(runner->ticks.counts[ACTIVITY_AWAY]) || os_thread_sleeps(LOAD(runner->tid)));
}

static void *poll_for_waits(void *unused)
{
    for (bool asking = false;;) {
        sampler_lock();
        uint64_t period = poller.period, runs = poller.runs;
        poller.alive = period != 0;
        asking = asking && period && vm_job_request(0);
        if (asking && !poller.asked_at) poller.asked_at = clock_now();
        poller.waiting = asking;
        sampler_unlock();
        if (period == 0) return NULL;

        if (asking) wakeup_wait(&poller.job_ran);
        struct timespec nap = clock_timespec(least(period, LONGEST_NAP));
        nanosleep(&nap, NULL);
        asking = is_quiet(runs + asking);
    }
}

static void wake(void)
{
    if (poller.waiting) wakeup_post(&poller.job_ran);
    poller.waiting = false;
    poller.asked_at = 0;
}

void wait_poller_set(uint64_t period)
{
    poller.period = period;
    poller.runner = thread_self();
    if (period == 0) wake();
    if (period == 0 || poller.alive) return;

    wakeup_init(&poller.job_ran);
    poller.alive = os_start_thread(poll_for_waits);
}

void wait_poller_after_fork(void)
{
    poller.alive = poller.waiting = false;
    poller.asked_at = 0;
}

void wait_poller_note_away_tick(uint64_t now)
{
    if (threads_count() == 1 && !poller.asked_at && vm_job_request(0)) poller.asked_at = now;
}

uint64_t wait_poller_asked_at(void)
{
    return poller.asked_at;
}

void wait_poller_note_run(const struct thread *thread)
{
    poller.runs++;
    if (thread) poller.runner = thread;
}

void wait_poller_note_job(const struct thread *thread)
{
    wait_poller_note_run(thread);
    wake();
}
