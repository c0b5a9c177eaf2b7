#include "os/clock.h"

uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

uint64_t clock_unix(void)
{
    return clock_read(CLOCK_REALTIME);
}

bool clock_cpu_is_coarse(void)
{
    uint64_t start = clock_now(), first = clock_read(CLOCK_THREAD_CPUTIME_ID), step, elapsed;
    do {
        elapsed = clock_now() - start;
        step = clock_read(CLOCK_THREAD_CPUTIME_ID) - first;
    } while (step == 0 && elapsed < 50 * MICROSECOND);
    return step == 0 || step > clock_now() - start + 100 * MICROSECOND;
}
