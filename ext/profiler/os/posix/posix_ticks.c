// Tickers where the kernel has no timer for one thread: all come from the timer thread.
#include <errno.h>

#include "os/system.h"
#include "os/ticks.h"
#include "os/timer_thread.h"

const bool TICKS_HAVE_KERNEL_TIMERS = false;
const bool TICKS_HAVE_PERF = false;

bool system_sent_tick(const siginfo_t *info)
{
    return false;
}

bool ticks_perf_is_allowed(void)
{
    errno = ENOSYS;
    return false;
}

bool ticks_cpu_timer_is_gentle(void)
{
    return false;
}

uint64_t ticks_cpu_timer_resolution(void)
{
    return UINT64_MAX;
}

bool ticker_set(struct ticker *ticker, os_tid tid, enum tick_source source, uint64_t period)
{
    if (ticker->period == period && ticker->asked == source) return true;
    ticker_close(ticker);
    if (period == 0) return true;

    struct timer_slot *slot = timer_thread_join(tid, period);
    if (slot)
        *ticker = (struct ticker){
            .asked = source, .source = TICKS_PORTABLE, .period = period, .slot = slot};
    return slot != NULL;
}

void ticker_take_up_period(struct ticker *ticker)
{
}

void ticker_prefer_perf(struct ticker *ticker, os_tid tid)
{
}

void ticker_pause(struct ticker *ticker)
{
    if (ticker->slot) timer_thread_pause(ticker->slot);
}

void ticker_resume(struct ticker *ticker)
{
    if (ticker->slot) timer_thread_resume(ticker->slot);
}

void ticker_close(struct ticker *ticker)
{
    if (ticker->slot) timer_thread_leave(ticker->slot);
    ticker_forget(ticker);
}

void ticker_forget(struct ticker *ticker)
{
    *ticker = (struct ticker){0};
}
