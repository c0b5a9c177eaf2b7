#include "native/kernel.h"

#include <errno.h>

#ifdef HAVE_LINUX_PERF_EVENT_H

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "core/numbers.h"
#include "os/linux/perf.h"

// The ring follows one page of control data. Both count against the limit on locked memory.
static size_t ring_size(const struct kernel_sampler *kernel)
{
    return most(64 << 10, kernel->page_size);
}

static bool open_sampler(struct kernel_sampler *kernel, os_tid tid)
{
    struct perf_event_attr attributes = {
        .sample_period = 1000000000,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
        .sample_max_stack = MOST_NATIVE_FRAMES,
        .exclude_user = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    if (!perf_open(&kernel->perf, tid, &attributes)) return false;

    kernel->page_size = (size_t)getpagesize();
    void *ring = mmap(NULL, kernel->page_size + ring_size(kernel), PROT_READ | PROT_WRITE,
                      MAP_SHARED, kernel->perf.fd, 0);
    kernel->ring = ring == MAP_FAILED ? NULL : ring;
    return kernel->ring != NULL;
}

bool kernel_sampler_set(struct kernel_sampler *kernel, os_tid tid, uint64_t period)
{
    if (period == kernel->period) return true;
    if (period && (kernel->ring || open_sampler(kernel, tid)) &&
        perf_set_period(&kernel->perf, period)) {
        kernel->period = period;
        return true;
    }
    int error = errno;
    if (kernel->ring) munmap(kernel->ring, kernel->page_size + ring_size(kernel));
    kernel_sampler_forget(kernel);
    errno = error;
    return period == 0;
}

void kernel_sampler_forget(struct kernel_sampler *kernel)
{
    perf_close(&kernel->perf);
    *kernel = (struct kernel_sampler){0};
}

// Records are whole words, so a word never straddles the end of the ring.
static const void *ring_at(const struct kernel_sampler *kernel, uint64_t offset)
{
    return (const char *)kernel->ring + kernel->page_size + offset % ring_size(kernel);
}

// The user's frames after the first come from frame pointers, which Ruby does not keep.
static void read_sample(const struct kernel_sampler *kernel, uint64_t at,
                        struct native_stack *stack, uint64_t *time)
{
    enum { WORD = sizeof(uint64_t) };
    *time = *(const uint64_t *)ring_at(kernel, at += WORD);
    uint64_t count = *(const uint64_t *)ring_at(kernel, at += WORD);
    bool in_user = false;
    stack->count = 0;
    stack->truncated = false;
    for (; count > 0 && stack->count < MOST_NATIVE_FRAMES; count--) {
        uint64_t address = *(const uint64_t *)ring_at(kernel, at += WORD);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            in_user = address == (uint64_t)PERF_CONTEXT_USER;
            continue;
        }
        stack->addresses[stack->count] = stack->count == 0 || in_user ? address : address - 1;
        stack->count++;
        if (in_user) return;
    }
}

bool kernel_sampler_read(struct kernel_sampler *kernel, struct native_stack *stack, uint64_t *time)
{
    struct perf_event_mmap_page *control = kernel->ring;
    if (!control) return false;

    uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = control->data_tail;
    bool found = false;
    while (tail < head && !found) {
        const struct perf_event_header *header = ring_at(kernel, tail);
        found = header->type == PERF_RECORD_SAMPLE;
        if (found) read_sample(kernel, tail, stack, time);
        tail = header->size ? tail + header->size : head;
    }
    __atomic_store_n(&control->data_tail, tail, __ATOMIC_RELEASE);
    return found;
}

// Each line is `ADDRESS TYPE NAME`, and a type of `t` or `w` in either case is code.
static void read_symbols(struct symbol_index *index, uint32_t limit)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file) return;

    char line[1024];
    for (uint32_t count = 0; count < limit && fgets(line, sizeof line, file);) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        if (strlen(rest) < 4 || !strchr("tTwW", rest[1])) continue;
        count++;
        if (address) symbol_index_add(index, address, 0, rest + 3, strcspn(rest + 3, " \t\n"));
    }
    (void)fclose(file);
    symbol_index_sort(index);
}

bool kernel_shows_symbols(void)
{
    struct symbol_index index;
    symbol_index_init(&index);
    read_symbols(&index, 1);
    bool shown = index.symbols.count > 0;
    symbol_index_free(&index);
    return shown;
}

void kernel_read_symbols(struct symbol_index *index)
{
    read_symbols(index, UINT32_MAX);
}

#else

bool kernel_sampler_set(struct kernel_sampler *kernel, os_tid tid, uint64_t period)
{
    if (period) errno = ENOSYS;
    return period == 0;
}

void kernel_sampler_forget(struct kernel_sampler *kernel)
{
}

bool kernel_sampler_read(struct kernel_sampler *kernel, struct native_stack *stack, uint64_t *time)
{
    return false;
}

bool kernel_shows_symbols(void)
{
    return false;
}

void kernel_read_symbols(struct symbol_index *index)
{
}

#endif
