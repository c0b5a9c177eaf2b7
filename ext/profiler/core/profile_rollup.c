#include "core/profile_rollup.h"

#include <stdlib.h>

// Sums that take each row once, however often it is offered.
struct tally {
    int64_t *sums;
    uint32_t *last_row;
};

// Weights can come from a file: wrap rather than overflow.
static void add(int64_t *sum, int64_t weight)
{
    *sum = (int64_t)((uint64_t)*sum + (uint64_t)weight);
}

static struct tally tally_open(const struct rollup *rollup, int64_t *sums)
{
    return (struct tally){sums, calloc(rollup->group_count, sizeof(uint32_t))};
}

static void tally_add(struct tally tally, uint32_t group, uint32_t row, int64_t weight)
{
    if (tally.last_row[group] == row) return;
    tally.last_row[group] = row;
    add(&tally.sums[group], weight);
}

// Moves `*stack` towards the root, past the next frame that has a group, and returns that group.
static inline uint32_t next_group(const struct rollup *rollup, uint32_t *stack)
{
    uint32_t group = 0;
    while (*stack && !group) {
        const struct stack *node = profile_stack_at(rollup->profile, *stack);
        group = rollup->groups[node->frame];
        *stack = node->parent;
    }
    return group;
}

static uint32_t row_stack(const struct rollup *rollup, uint32_t row)
{
    return ((const struct row *)table_at(&rollup->profile->rows, row))->stack;
}

uint32_t rollup_leaf(const struct rollup *rollup, uint32_t stack)
{
    return next_group(rollup, &stack);
}

bool rollup_totals(const struct rollup *rollup, int64_t *self, int64_t *total)
{
    struct tally totals = tally_open(rollup, total);
    if (!totals.last_row) return false;

    for (uint32_t row = 1; row <= table_count(&rollup->profile->rows); row++) {
        int64_t weight = rollup->weights[row];
        if (weight == 0) continue;

        uint32_t stack = row_stack(rollup, row), group = next_group(rollup, &stack);
        add(&self[group], weight);
        for (; group; group = next_group(rollup, &stack)) tally_add(totals, group, row, weight);
    }
    free(totals.last_row);
    return true;
}

bool rollup_neighbours(const struct rollup *rollup, uint32_t group, int64_t *callers,
                       int64_t *callees)
{
    struct tally above = tally_open(rollup, callers), below = tally_open(rollup, callees);
    bool ready = above.last_row && below.last_row;

    for (uint32_t row = 1; ready && row <= table_count(&rollup->profile->rows); row++) {
        int64_t weight = rollup->weights[row];
        if (weight == 0) continue;

        uint32_t stack = row_stack(rollup, row), callee = next_group(rollup, &stack), caller;
        for (; (caller = next_group(rollup, &stack)) != 0; callee = caller) {
            if (callee == group) tally_add(above, caller, row, weight);
            if (caller == group) tally_add(below, callee, row, weight);
        }
    }
    free(above.last_row);
    free(below.last_row);
    return ready;
}
