// Tickers on perf events and on POSIX timers that signal one thread.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/linux/linux_host.h"
#include "os/linux/perf.h"
#include "os/linux/sandbox.h"
#include "os/tick_signal.h"
#include "os/ticks.h"
#include "os/timer_thread.h"

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

// Until its first tick, a perf event interrupts its thread this often at most.
#define SHORTEST_FIRST_PERIOD (50 * MICROSECOND)

const bool TICKS_HAVE_KERNEL_TIMERS = true;
#ifdef HAVE_LINUX_PERF_EVENT_H
const bool TICKS_HAVE_PERF = true;
#else
const bool TICKS_HAVE_PERF = false;
#endif

// Our timers send its address along.
static char timer_mark;

bool system_sent_tick(const siginfo_t *info)
{
    return info->si_code == POLL_IN ||
           (info->si_code == SI_TIMER && info->si_value.sival_ptr == &timer_mark);
}

bool ticks_perf_is_allowed(void)
{
    struct counter event = {0};
    bool opened = perf_open_for_user(&event, os_thread_id());
    perf_close(&event);
    return opened;
}

// From 1 to `period`. Steps of the golden ratio cover the period evenly, as random ones do not.
static uint64_t next_phase(uint64_t period)
{
    static uint32_t phase;
    if (phase == 0) phase = (uint32_t)clock_now();
    phase += 0x9e3779b9;
    return (phase * period >> 32) + 1;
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
static bool open_perf_event(struct counter *event, os_tid tid)
{
    if (!perf_open_for_user(event, tid)) return false;

    struct f_owner_ex owner = {F_OWNER_TID, tid};
    if (fcntl(event->fd, F_SETOWN_EX, &owner) || fcntl(event->fd, F_SETSIG, TICK_SIGNAL) ||
        fcntl(event->fd, F_SETFL, O_ASYNC))
        perf_close(event);
    return event->id != 0;
}

// An event that was kept is of no use if the program has closed its descriptor.
static bool start_perf(struct ticker *ticker, os_tid tid, uint64_t period)
{
    struct counter *event = &ticker->perf;
    uint64_t first = most(next_phase(period), SHORTEST_FIRST_PERIOD);
    if (event->id && !perf_set_period(event, event->period == period ? period : first))
        perf_close(event);
    if (!event->id && !(open_perf_event(event, tid) && perf_set_period(event, first))) return false;
    ticker->source = TICKS_PERF;
    return true;
}

// Timers are made by system call, since older C libraries call malloc for one.
static bool open_timer(struct ticker *ticker, os_tid tid, enum tick_source source)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    event.sigev_value.sival_ptr = &timer_mark;
    event.sigev_notify_thread_id = tid;
    clockid_t clock = source == TICKS_MONOTONIC ? CLOCK_MONOTONIC : linux_cpu_clock(tid);
    if (syscall(SYS_timer_create, clock, &event, &ticker->timer) != 0) return false;

    ticker->source = source;
    return true;
}

static bool set_timer(const struct ticker *ticker, uint64_t first, struct itimerspec *before)
{
    struct itimerspec times = {clock_timespec(ticker->period), clock_timespec(first)};
    return syscall(SYS_timer_settime, ticker->timer, 0, &times, before) == 0;
}

static bool start_portable(struct ticker *ticker, os_tid tid)
{
    ticker->slot = timer_thread_join(tid, ticker->period);
    if (ticker->slot) ticker->source = TICKS_PORTABLE;
    return ticker->slot != NULL;
}

// A CPU timer fires at the first of the kernel's ticks after it is due, which is random already.
static bool start_timer(struct ticker *ticker, os_tid tid, enum tick_source source)
{
    uint64_t first = next_phase(ticker->period);
    if (source == TICKS_CPU) first -= (first - 1) % ticks_cpu_timer_resolution();
    return open_timer(ticker, tid, source) && set_timer(ticker, first, NULL);
}

static bool start(struct ticker *ticker, os_tid tid, enum tick_source source, uint64_t period)
{
    ticker->asked = source;
    ticker->period = period;
    if ((source == TICKS_AUTO || source == TICKS_PERF) && start_perf(ticker, tid, period))
        return true;
    perf_close_unless_last(&ticker->perf);
    if (source == TICKS_PORTABLE || !sandbox_allows(SANDBOX_TIMERS))
        return start_portable(ticker, tid);
    return start_timer(ticker, tid, source == TICKS_MONOTONIC ? source : TICKS_CPU);
}

static void stop(struct ticker *ticker)
{
    if (ticker->source == TICKS_CPU || ticker->source == TICKS_MONOTONIC)
        syscall(SYS_timer_delete, ticker->timer);
    if (ticker->source == TICKS_PORTABLE) timer_thread_leave(ticker->slot);
    if (ticker->source == TICKS_PERF) perf_set_period(&ticker->perf, 0);
    *ticker = (struct ticker){.perf = ticker->perf};
}

bool ticker_set(struct ticker *ticker, os_tid tid, enum tick_source source, uint64_t period)
{
    if (ticker->period == period && ticker->asked == source) return true;
    stop(ticker);
    if (period == 0 || start(ticker, tid, source, period)) return true;

    int error = errno;
    ticker_close(ticker);
    errno = error;
    return false;
}

void ticker_take_up_period(struct ticker *ticker)
{
    if (ticker_awaits_first_tick(ticker)) perf_set_period(&ticker->perf, ticker->period);
}

void ticker_prefer_perf(struct ticker *ticker, os_tid tid)
{
    ticker->asked = TICKS_AUTO;
    if (start_perf(ticker, tid, ticker->period))
        syscall(SYS_timer_delete, ticker->timer);
    else
        perf_close_unless_last(&ticker->perf);
}

void ticker_pause(struct ticker *ticker)
{
    struct itimerspec before;
    if (ticker->slot) timer_thread_pause(ticker->slot);
    if (ticker->source != TICKS_MONOTONIC || ticker->period == 0 || ticker->remaining) return;
    if (set_timer(ticker, 0, &before))
        ticker->remaining = most(clock_nanoseconds(before.it_value), 1);
}

void ticker_resume(struct ticker *ticker)
{
    if (ticker->slot) timer_thread_resume(ticker->slot);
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
