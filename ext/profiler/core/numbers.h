// Units of time, in nanoseconds, and arithmetic on unsigned amounts.
#ifndef PROFILER_CORE_NUMBERS_H
#define PROFILER_CORE_NUMBERS_H

#include <stdint.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

// a - b, or 0 when b is the larger.
static inline uint64_t beyond(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

#endif
