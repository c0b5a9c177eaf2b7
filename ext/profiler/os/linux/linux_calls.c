// What Linux does better than POSIX asks, other than timers.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/linux/linux_host.h"

void *system_remap(void *block, size_t old_size, size_t new_size)
{
    void *moved = mremap(block, old_size, new_size, MREMAP_MAYMOVE);
    return moved == MAP_FAILED ? NULL : moved;
}

// A signal that was sent has a code of zero or less.
bool system_caused_fault(const siginfo_t *info)
{
    return info->si_code > 0;
}

// The last two bits choose what the clock counts.
uint64_t clock_user_cpu(os_tid tid)
{
    return clock_read((linux_cpu_clock(tid) & ~3) | 1);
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
