// What POSIX has no call for, on Linux. Both back ends use it; darwin/darwin_host.c is its twin.
#include "os/linux/linux_host.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/interrupt.h"
#include "os/jit_region.h"
#include "os/pages.h"
#include "os/system.h"

#if defined(__x86_64__)
#define REGISTER_PC(machine) (machine).gregs[REG_RIP]
#define REGISTER_SP(machine) (machine).gregs[REG_RSP]
#else
#define REGISTER_PC(machine) (machine).pc
#define REGISTER_SP(machine) (machine).sp
#endif

const bool SYSTEM_CPU_CLOCK_LAGS = false;

static SIGNAL_SAFE_TLS os_tid own_id;

// The C library builds this clock from the id that it has kept, with no system call.
os_tid os_thread_id(void)
{
    clockid_t clock;
    if (own_id == 0 && pthread_getcpuclockid(pthread_self(), &clock) == 0)
        own_id = (os_tid)(~(unsigned)clock >> 3);
    return own_id;
}

os_tid os_main_thread_id(void)
{
    return getpid();
}

void os_forget_thread_id(void)
{
    own_id = 0;
}

uint64_t clock_cpu(os_tid tid)
{
    return clock_read(tid == own_id ? CLOCK_THREAD_CPUTIME_ID : linux_cpu_clock(tid));
}

static bool read_start(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return true;
}

bool os_thread_sleeps(os_tid tid)
{
    // The clock of a thread that is on a CPU moves between two readings, which is cheaper to see.
    uint64_t cpu = clock_cpu(tid);
    if (cpu != clock_cpu(tid)) return false;

    char path[64], text[64];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/stat", (int)tid);
    if (!read_start(path, text, sizeof text)) return cpu == 0;
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] == ' ' && name_end[2] != 'R';
}

// Given a thread's id, the kernel prefers that thread for the process's signal.
bool system_signal_unknown_thread(os_tid tid, int signal)
{
    return kill(tid, signal) == 0;
}

uintptr_t interrupt_pc(const ucontext_t *interrupt)
{
    return (uintptr_t)REGISTER_PC(interrupt->uc_mcontext);
}

bool interrupt_was_on_alternate_stack(const ucontext_t *interrupt)
{
    uintptr_t sp = (uintptr_t)REGISTER_SP(interrupt->uc_mcontext);
    return sp - (uintptr_t)interrupt->uc_stack.ss_sp < interrupt->uc_stack.ss_size;
}

void linux_add_mapping(struct jit_search *search, const char *line)
{
    char *rest;
    struct region mapping = {.start = strtoull(line, &rest, 16)};
    if (*rest != '-') return;
    mapping.end = strtoull(rest + 1, &rest, 16);

    enum mapping_kind kind = MAPPING_OTHER;
    bool anonymous = !strchr(rest, '/') && (!strchr(rest, '[') || strstr(rest, "jit"));
    if (anonymous && strncmp(rest, " r-xp", 5) == 0) kind = MAPPING_ANONYMOUS_CODE;
    if (anonymous && strncmp(rest, " ---p", 5) == 0) kind = MAPPING_RESERVED;
    jit_search_add(search, mapping, kind);
}

void system_list_mappings(struct jit_search *search)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return;

    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) linux_add_mapping(search, line);
    free(line);
    (void)fclose(maps);
}

// The file begins with the whole size, the resident size and the part from files, in pages.
struct resident os_resident(void)
{
    char text[64];
    uint64_t pages[3] = {0}, page_size = (uint64_t)getpagesize();
    if (!read_start("/proc/self/statm", text, sizeof text)) return (struct resident){0};

    for (size_t at = 0, field = 0; text[at] && field < 3; at++) {
        if (text[at] == ' ')
            field++;
        else
            pages[field] = pages[field] * 10 + (uint64_t)(text[at] - '0');
    }
    return (struct resident){pages[1] * page_size, pages[2] * page_size};
}
