// What the C tests share. A failed check ends the program.
#ifndef PROFILER_TEST_CHECK_H
#define PROFILER_TEST_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

static inline _Noreturn void check_failed(const char *file, int line, const char *condition)
{
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _Exit(1);
}

// The same sequence on every run: a linear congruential generator, of which the high half is used.
static inline uint32_t random_below(uint32_t bound)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(((state >> 32) * bound) >> 32);
}

#endif
