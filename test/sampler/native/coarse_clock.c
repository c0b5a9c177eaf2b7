// Preloaded, this makes the CPU clocks move in steps of 10 ms, as gVisor's do.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result == 0 && (clock < 0 || clock == CLOCK_THREAD_CPUTIME_ID))
        time->tv_nsec -= time->tv_nsec % 10000000;
    return result;
}
