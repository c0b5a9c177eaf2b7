// What Linux does better than POSIX asks, other than timers.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/numbers.h"
#include "os/clock.h"
#include "os/linux/linux_host.h"
#include "os/system.h"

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

// The last two bits choose what the clock counts: 0 for both modes, and 1 for the user's.
struct cpu_modes clock_cpu_modes(os_tid tid)
{
    clockid_t both = linux_cpu_clock(tid) & ~3;
    uint64_t user = clock_read(both | 1);
    return (struct cpu_modes){user, beyond(clock_read(both), user)};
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

// As posix_spawn does it, so no page is copied. With no exit signal, the program gets no SIGCHLD
// and its own `wait` never sees the child.
bool system_run_in_shared_memory(int (*run)(void *), void *argument)
{
    enum { STACK_BYTES = 256 << 10 };
    char *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED) return false;

    pid_t child = clone(run, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | CLONE_FILES, argument);
    if (child > 0) waitpid(child, NULL, (int)__WCLONE);
    munmap(stack, STACK_BYTES);
    return child > 0;
}
