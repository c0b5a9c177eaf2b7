// The few fields of MRI's that no function reads without side effects. Their places are found by
// looking for a known value in an object of our own, so no private struct is copied here.
#ifndef PROFILER_VM_GRAPH_OFFSETS_H
#define PROFILER_VM_GRAPH_OFFSETS_H

#include "vm/vm.h"

enum { NO_OFFSET = -1 };

// Where in the block the `size` bytes of `wanted` first are, at a multiple of `size`.
static inline long offset_of_value(const void *block, size_t length, const void *wanted,
                                   size_t size)
{
    for (size_t at = 0; at + size <= length; at += size)
        if (memcmp((const char *)block + at, wanted, size) == 0) return (long)at;
    return NO_OFFSET;
}

static inline VALUE word_at(const void *block, long offset)
{
    VALUE word;
    memcpy(&word, (const char *)block + offset, sizeof word);
    return word;
}

#endif
