#include "native/kernel.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { RING_PAGES = 16 };

static bool open_tap(struct kernel_tap *tap, pid_t tid)
{
    struct perf_event_attr attributes = {
        .sample_period = 1000000000,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
        .sample_max_stack = MOST_NATIVE_FRAMES,
        .exclude_user = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    if (!perf_open(&tap->perf, tid, attributes)) return false;

    tap->page_size = (size_t)getpagesize();
    void *ring = mmap(NULL, (1 + RING_PAGES) * tap->page_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                      tap->perf.fd, 0);
    tap->ring = ring == MAP_FAILED ? NULL : ring;
    return tap->ring != NULL;
}

bool kernel_tap_set(struct kernel_tap *tap, pid_t tid, uint64_t period)
{
    if (period == tap->period) return true;
    if (period && (tap->ring || open_tap(tap, tid)) && perf_set_period(&tap->perf, period)) {
        tap->period = period;
        return true;
    }
    int error = errno;
    if (tap->ring) munmap(tap->ring, (1 + RING_PAGES) * tap->page_size);
    kernel_tap_forget(tap);
    errno = error;
    return period == 0;
}

void kernel_tap_forget(struct kernel_tap *tap)
{
    perf_close(&tap->perf);
    *tap = (struct kernel_tap){0};
}

// Records are whole words, so a word never straddles the end of the ring.
static const void *ring_at(const struct kernel_tap *tap, uint64_t offset)
{
    return (const char *)tap->ring + tap->page_size + offset % (RING_PAGES * tap->page_size);
}

// The user's frames after the first come from frame pointers, which Ruby does not keep.
static void read_sample(const struct kernel_tap *tap, uint64_t at, struct native_stack *stack,
                        uint64_t *time)
{
    enum { WORD = sizeof(uint64_t) };
    *time = *(const uint64_t *)ring_at(tap, at += WORD);
    uint64_t count = *(const uint64_t *)ring_at(tap, at += WORD);
    bool in_user = false;
    stack->count = 0;
    stack->truncated = false;
    for (; count > 0 && stack->count < MOST_NATIVE_FRAMES; count--) {
        uint64_t address = *(const uint64_t *)ring_at(tap, at += WORD);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            in_user = address == (uint64_t)PERF_CONTEXT_USER;
            continue;
        }
        stack->addresses[stack->count] = stack->count == 0 || in_user ? address : address - 1;
        stack->count++;
        if (in_user) return;
    }
}

bool kernel_tap_read(struct kernel_tap *tap, struct native_stack *stack, uint64_t *time)
{
    if (!tap->ring) return false;

    uint64_t head = __atomic_load_n(&tap->ring->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = tap->ring->data_tail;
    bool found = false;
    while (tail < head && !found) {
        const struct perf_event_header *header = ring_at(tap, tail);
        found = header->type == PERF_RECORD_SAMPLE;
        if (found) read_sample(tap, tail, stack, time);
        tail = header->size ? tail + header->size : head;
    }
    __atomic_store_n(&tap->ring->data_tail, tail, __ATOMIC_RELEASE);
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
