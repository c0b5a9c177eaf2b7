// Sums over a profile's call tree. Uses malloc; any thread.
//
// The caller decides what is summed. `groups` gives each frame id a group from 1 up, such as its
// method, its line or its gem; group 0 folds the frame away, as if it were not on the stack.
// `weights` gives each row id its weight. Sums are arrays by group, zeroed by the caller.
#ifndef PROFILER_CORE_PROFILE_ROLLUP_H
#define PROFILER_CORE_PROFILE_ROLLUP_H

#include "core/profile.h"

struct rollup {
    const struct profile *profile;
    const uint32_t *groups;
    uint32_t group_count; // the highest group, plus one
    const int64_t *weights;
};

// The group nearest to the leaf of a stack, or 0 when all its frames are folded away.
uint32_t rollup_leaf(const struct rollup *rollup, uint32_t stack);

// The weight that ends in each group, and the weight that passes through it, with recursion counted
// once. False when memory runs out.
bool rollup_totals(const struct rollup *rollup, int64_t *self, int64_t *total);

// The weight that passes from each group straight into `group`, and from `group` into each. A row
// counts once for each pair. False when memory runs out.
bool rollup_neighbours(const struct rollup *rollup, uint32_t group, int64_t *callers,
                       int64_t *callees);

#endif
