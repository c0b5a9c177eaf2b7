#include "os/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/interrupt.h"
#include "os/timer_thread.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static void (*tick_handler)(ucontext_t *interrupt);
static struct sigaction previous;

static bool is_tick(const siginfo_t *info)
{
    return info->si_code == POLL_IN ||
           (info->si_code == SI_TIMER && info->si_value.sival_ptr == &previous) ||
           timer_thread_claim_tick();
}

static void on_signal(int signal, siginfo_t *info, void *interrupt)
{
    int saved_errno = errno;
    if (is_tick(info))
        tick_handler(interrupt);
    else
        signal_forward(&previous, signal, info, interrupt);
    errno = saved_errno;
}

bool ticks_install(void (*on_tick)(ucontext_t *interrupt))
{
    struct sigaction current;
    sigaction(SIGURG, NULL, &current);
    if (current.sa_sigaction == on_signal) return true;
    // Whoever replaced us may forward to us, and forwarding back would never end.
    if (tick_handler && signal_has_handler(&current)) return false;

    tick_handler = on_tick;
    previous = current;
    // Without SA_ONSTACK, a tick near the end of the machine stack turns a SystemStackError into a
    // crash. Other signals wait, so that no handler of theirs runs under the fault guard.
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
    return sigaction(SIGURG, &action, NULL) == 0;
}

bool ticks_cpu_timer_is_gentle(void)
{
    struct utsname system;
    return uname(&system) == 0 && strtol(system.release, NULL, 10) >= 6;
}

uint64_t ticks_cpu_timer_resolution(void)
{
    struct timespec tick;
    return clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 ? clock_nanoseconds(tick) : UINT64_MAX;
}

// Ticks in the kernel are left out: a signal raised there would interrupt a call about to wait.
static bool open_perf_event(struct perf_event *event, pid_t tid)
{
    struct perf_event_attr attributes = {.sample_period = SECOND, .exclude_kernel = 1};
    if (!perf_open(event, tid, attributes)) return false;

    struct f_owner_ex owner = {F_OWNER_TID, tid};
    if (fcntl(event->fd, F_SETOWN_EX, &owner) || fcntl(event->fd, F_SETSIG, SIGURG) ||
        fcntl(event->fd, F_SETFL, O_ASYNC))
        perf_close(event);
    return event->id != 0;
}

// An event that was kept is of no use if the program has closed its descriptor.
static bool start_perf(struct ticker *ticker, pid_t tid, uint64_t period)
{
    struct perf_event *event = &ticker->perf;
    if (event->id && !perf_set_period(event, period)) perf_close(event);
    if (!event->id && !(open_perf_event(event, tid) && perf_set_period(event, period)))
        return false;
    ticker->source = TICKS_PERF;
    return true;
}

// Timers are made by system call, since older C libraries call malloc for one.
static bool open_timer(struct ticker *ticker, pid_t tid, enum tick_source source)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event.sigev_value.sival_ptr = &previous;
    event.sigev_notify_thread_id = tid;
    clockid_t clock = source == TICKS_MONOTONIC ? CLOCK_MONOTONIC : clock_cpu_id(tid);
    if (syscall(SYS_timer_create, clock, &event, &ticker->timer) != 0) return false;

    ticker->source = source;
    return true;
}

static bool open_slot(struct ticker *ticker, pid_t tid)
{
    errno = EINVAL;
    if (tid != os_thread_id() || !(ticker->slot = timer_thread_join())) return false;
    ticker->source = TICKS_PORTABLE;
    return true;
}

static bool set_timer(const struct ticker *ticker, uint64_t first, struct itimerspec *before)
{
    struct itimerspec times = {clock_timespec(ticker->period), clock_timespec(first)};
    return syscall(SYS_timer_settime, ticker->timer, 0, &times, before) == 0;
}

static bool start(struct ticker *ticker, pid_t tid, enum tick_source source, uint64_t period)
{
    ticker->asked = source;
    ticker->period = period;
    if (source == TICKS_PORTABLE)
        return open_slot(ticker, tid) && timer_thread_set(ticker->slot, period);
    if ((source == TICKS_AUTO || source == TICKS_PERF) && start_perf(ticker, tid, period))
        return true;
    perf_close_unless_last(&ticker->perf);
    return open_timer(ticker, tid, source == TICKS_MONOTONIC ? source : TICKS_CPU) &&
           set_timer(ticker, period, NULL);
}

static void stop(struct ticker *ticker)
{
    if (ticker->source == TICKS_CPU || ticker->source == TICKS_MONOTONIC)
        syscall(SYS_timer_delete, ticker->timer);
    if (ticker->source == TICKS_PORTABLE) timer_thread_set(ticker->slot, 0);
    if (ticker->source == TICKS_PERF) perf_set_period(&ticker->perf, 0);
    *ticker = (struct ticker){.perf = ticker->perf};
}

bool ticker_set(struct ticker *ticker, pid_t tid, enum tick_source source, uint64_t period)
{
    if (ticker->period == period && ticker->asked == source) return true;
    stop(ticker);
    if (period == 0 || start(ticker, tid, source, period)) return true;

    int error = errno;
    ticker_close(ticker);
    errno = error;
    return false;
}

void ticker_pause(struct ticker *ticker)
{
    struct itimerspec before;
    if (ticker->slot) timer_thread_pause(ticker->slot, true);
    if (ticker->source != TICKS_MONOTONIC || ticker->period == 0 || ticker->remaining) return;
    if (set_timer(ticker, 0, &before))
        ticker->remaining = most(clock_nanoseconds(before.it_value), 1);
}

void ticker_resume(struct ticker *ticker)
{
    if (ticker->slot) timer_thread_pause(ticker->slot, false);
    if (ticker->remaining == 0) return;
    set_timer(ticker, ticker->remaining, NULL);
    ticker->remaining = 0;
}

// A child that has forked but not yet run exec shares the event, so closing alone would not end it.
void ticker_close(struct ticker *ticker)
{
    stop(ticker);
    ticker_forget(ticker);
}

void ticker_forget(struct ticker *ticker)
{
    perf_close(&ticker->perf);
    *ticker = (struct ticker){0};
}
