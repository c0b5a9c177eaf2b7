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
} lookout;

// A request from outside races with a thread that is running jobs (see vm/job.c). One that sleeps
// is not, and nor is any other if no tick has come for a while.
static bool is_quiet(uint64_t jobs_before)
{
    sampler_lock();
    const struct thread *runner = lookout.runner;
    bool idle = runner && (threads_count() == 1 || lookout.jobs == jobs_before);
    sampler_unlock();
    return idle && (LOAD(runner->away_ticks) || os_thread_sleeps(LOAD(runner->tid)));
}

static void *keep_watch(void *unused)
{
    for (bool asking = false;;) {
        sampler_lock();
        uint64_t period = lookout.period, jobs = lookout.jobs;
        lookout.alive = period != 0;
        asking = asking && period && vm_job_request(0);
        if (asking && !lookout.asked_at) lookout.asked_at = clock_now();
        lookout.waiting = asking;
        sampler_unlock();
        if (period == 0) return NULL;

        if (asking) sem_wait(&lookout.job_ran);
        struct timespec nap = clock_timespec(least(period, LONGEST_NAP));
        nanosleep(&nap, NULL);
        asking = is_quiet(jobs + asking);
    }
}

static void wake(void)
{
    if (lookout.waiting) sem_post(&lookout.job_ran);
    lookout.waiting = false;
    lookout.asked_at = 0;
}

void lookout_set(uint64_t period)
{
    lookout.period = period;
    lookout.runner = thread_self();
    if (period == 0) wake();
    if (period == 0 || lookout.alive) return;

    sem_init(&lookout.job_ran, 0, 0);
    lookout.alive = os_start_thread(keep_watch);
}

void lookout_after_fork(void)
{
    lookout.alive = lookout.waiting = false;
    lookout.asked_at = 0;
}

void lookout_note_away_tick(uint64_t now)
{
    if (threads_count() == 1 && !lookout.asked_at && vm_job_request(0)) lookout.asked_at = now;
}

void lookout_note_job(const struct thread *thread)
{
    lookout.jobs++;
    if (thread) lookout.runner = thread;
    wake();
}

void lookout_pay_away(struct sample *sample, struct thread *thread, struct site site)
{
    uint64_t away = thread->account.away;
    uint64_t cpu = least(away, thread->account.cpu),
             ticks = atomic_exchange(&thread->away_ticks, 0);
    thread->account.away = 0;
    thread->account.cpu -= cpu;
    natives_charge(sample, ACTIVITY_AWAY, site, site.stack,
                   (struct charge){STATE_RUNNING, ticks, away, cpu, thread->at});
}

void lookout_pay_wait(struct thread *thread, uint64_t now)
{
    struct account *account = &thread->account;
    struct sample sample;
    struct walk walk;
    if (!lookout.asked_at || !sample_begin_thread(&sample, thread)) return;
    if (!capture_own_stack(&sample, thread, &walk)) return;

    ledger_advance(thread, now);
    ledger_read_cpu(thread);
    struct site site = sample_site(&sample, walk.stack);
    lookout_pay_away(&sample, thread, site);

    // Much older time off the CPU was another wait, which went unseen.
    uint64_t off_cpu = beyond(account->held, account->cpu);
    uint64_t waited = least(off_cpu, beyond(now, lookout.asked_at) + LONG_ABSENCE * sample.period);
    account->held -= off_cpu;
    if (off_cpu > waited)
        sample_charge(&sample, ledger_absent_site(&sample, thread, &walk, MARK_OFF_CPU),
                      (struct charge){STATE_BLOCKED, 0, off_cpu - waited, 0, now - waited});
    sample_charge(&sample, site, (struct charge){STATE_BLOCKED, 1, waited, 0, now});
    sample_end(&sample, thread, CAPTURE_AUTO);
}
