// Random numbers for sampling, which leave the program's own generators alone.
#ifndef PROFILER_CORE_RANDOM_H
#define PROFILER_CORE_RANDOM_H

#include "core/table.h"

// Any value will do for a first `state`.
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return hash_mix(hash_mix(0, ++*state), 0) % bound;
}

#endif
