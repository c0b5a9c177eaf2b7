#include "os/clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static SIGNAL_SAFE_TLS pid_t thread_id;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? clock_nanoseconds(time) : 0;
}

uint64_t clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_unix(void)
{
    return read_clock(CLOCK_REALTIME);
}

// The kernel's encoding of a thread's scheduler clock. Unlike pthread_getcpuclockid it needs no
// pthread_t, and is harmless for a thread that has gone.
clockid_t clock_cpu_id(pid_t tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

uint64_t clock_cpu(pid_t tid)
{
    return read_clock(tid == thread_id ? CLOCK_THREAD_CPUTIME_ID : clock_cpu_id(tid));
}

// The last two bits choose what the clock counts.
uint64_t clock_user_cpu(pid_t tid)
{
    return read_clock((clock_cpu_id(tid) & ~3) | 1);
}

// The file holds the time on a CPU, and then the time waiting for one.
uint64_t clock_cpu_wait(void)
{
    char text[64];
    int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return 0;
    ssize_t length = read(fd, text, sizeof text), at = 0;
    close(fd);

    uint64_t wait = 0;
    while (at < length && text[at++] != ' ') continue;
    for (; at < length && text[at] != ' '; at++) wait = 10 * wait + (uint64_t)(text[at] - '0');
    return wait;
}

bool clock_cpu_is_coarse(void)
{
    uint64_t start = clock_now(), first = read_clock(CLOCK_THREAD_CPUTIME_ID), step, elapsed;
    do {
        elapsed = clock_now() - start;
        step = read_clock(CLOCK_THREAD_CPUTIME_ID) - first;
    } while (step == 0 && elapsed < 50 * MICROSECOND);
    return step == 0 || step > clock_now() - start + 100 * MICROSECOND;
}

pid_t os_thread_id(void)
{
    if (thread_id == 0) thread_id = (pid_t)syscall(SYS_gettid);
    return thread_id;
}

void os_forget_thread_id(void)
{
    thread_id = 0;
}

bool os_start_thread(void *(*run)(void *unused))
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(thread);
    return started;
}

bool os_thread_sleeps(pid_t tid)
{
    // The clock of a thread that is on a CPU moves between two readings, which is cheaper to see.
    uint64_t cpu = clock_cpu(tid);
    if (cpu != clock_cpu(tid)) return false;

    char text[64];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", (int)tid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return cpu == 0;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);

    text[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] == ' ' && name_end[2] != 'R';
}
