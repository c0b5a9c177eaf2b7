// Plain stand-ins for linux/linux_calls.c.
#include <string.h>
#include <sys/mman.h>

#include "os/clock.h"
#include "os/system.h"

void *system_remap(void *block, size_t old_size, size_t new_size)
{
    void *moved = mmap(NULL, new_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (moved == MAP_FAILED) return NULL;
    memcpy(moved, block, least(old_size, new_size));
    munmap(block, old_size);
    return moved;
}

// Systems disagree on the codes, so a SIGSEGV that is sent in the midst of a walk only ends the
// walk.
bool system_caused_fault(const siginfo_t *info)
{
    return true;
}

struct cpu_modes clock_cpu_modes(os_tid tid)
{
    return (struct cpu_modes){0};
}

uint64_t clock_cpu_wait(void)
{
    return 0;
}

bool system_run_in_shared_memory(int (*run)(void *), void *argument)
{
    return false;
}
