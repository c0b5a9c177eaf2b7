#include "timers/wait_poller.h"

#include <semaphore.h>

#include "os/clock.h"
#include "signal/signal_handler.h"
#include "threads/native_frames.h"
#include "vm/job.h"

#define LONGEST_NAP (10 * MILLISECOND)

static struct {
    uint64_t period;
    uint64_t asked_at; // 0 unless a job was asked for that has not run
    uint64_t jobs;
    const struct thread *runner;
    sem_t job_ran;
    bool waiting; // for that
    bool alive;
} poller;

// A request from outside races with a thread that is running jobs (see vm/job.c). One that sleeps
// is not, and nor is any other if no tick has come for a while.
static bool is_quiet(uint64_t jobs_before)
{
    sampler_lock();
    const struct thread *runner = poller.runner;
    bool idle = runner && (threads_count() == 1 || poller.jobs == jobs_before);
    sampler_unlock();
    return idle && (LOAD(runner->away_ticks) || os_thread_sleeps(LOAD(runner->tid)));
}

static void *keep_watch(void *unused)
{
    for (bool asking = false;;) {
        sampler_lock();
        uint64_t period = poller.period, jobs = poller.jobs;
        poller.alive = period != 0;
        asking = asking && period && vm_job_request(0);
        if (asking && !poller.asked_at) poller.asked_at = clock_now();
        poller.waiting = asking;
        sampler_unlock();
        if (period == 0) return NULL;

        if (asking) sem_wait(&poller.job_ran);
        struct timespec nap = clock_timespec(least(period, LONGEST_NAP));
        nanosleep(&nap, NULL);
        asking = is_quiet(jobs + asking);
    }
}

static void wake(void)
{
    if (poller.waiting) sem_post(&poller.job_ran);
    poller.waiting = false;
    poller.asked_at = 0;
}

void wait_poller_set(uint64_t period)
{
    poller.period = period;
    poller.runner = thread_self();
    if (period == 0) wake();
    if (period == 0 || poller.alive) return;

    sem_init(&poller.job_ran, 0, 0);
    poller.alive = os_start_thread(keep_watch);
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

void wait_poller_note_job(const struct thread *thread)
{
    poller.jobs++;
    if (thread) poller.runner = thread;
    wake();
}

void wait_poller_pay_away(struct sample *sample, struct thread *thread, struct site site)
{
    uint64_t away = thread->account.away;
    uint64_t cpu = least(away, thread->account.cpu),
             ticks = atomic_exchange(&thread->away_ticks, 0);
    thread->account.away = 0;
    thread->account.cpu -= cpu;
    native_frames_charge(sample, ACTIVITY_AWAY, site, site.stack,
                         (struct charge){STATE_RUNNING, ticks, away, cpu, thread->at});
}

void wait_poller_pay_wait(struct thread *thread, uint64_t now)
{
    struct account *account = &thread->account;
    struct sample sample;
    struct walk walk;
    if (!poller.asked_at || !sample_begin_thread(&sample, thread)) return;
    if (!capture_own_stack(&sample, thread, &walk)) return;

    ledger_advance(thread, now);
    ledger_read_cpu(thread);
    struct site site = sample_site(&sample, walk.stack);
    wait_poller_pay_away(&sample, thread, site);

    // Much older time off the CPU was another wait, which went unseen.
    uint64_t off_cpu = beyond(account->held, account->cpu);
    uint64_t waited = least(off_cpu, beyond(now, poller.asked_at) + LONG_ABSENCE * sample.period);
    account->held -= off_cpu;
    if (off_cpu > waited)
        sample_charge(&sample, ledger_absent_site(&sample, thread, &walk, MARK_OFF_CPU),
                      (struct charge){STATE_BLOCKED, 0, off_cpu - waited, 0, now - waited});
    sample_charge(&sample, site, (struct charge){STATE_BLOCKED, 1, waited, 0, now});
    sample_end(&sample, thread, CAPTURE_AUTO);
}
