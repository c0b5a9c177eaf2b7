// Adds one profile's rows to another, with only the stacks and strings that those rows use. This is
// how profiles are merged, filtered and split. Uses malloc; any thread.
#ifndef PROFILER_CORE_PROFILE_COPY_H
#define PROFILER_CORE_PROFILE_COPY_H

#include "core/profile.h"

#define COPY_NONE UINT32_MAX

struct copy_plan {
    // For each column of the target: the source's column, or COPY_NONE for zeros.
    const uint32_t *columns;

    // The rows to copy, or NULL for all.
    const uint32_t *rows;
    size_t row_count;

    // By the source's label set id: the set in `replacements` that stands for it, or COPY_NONE to
    // leave its rows out. NULL keeps every set as it is.
    const uint32_t *label_sets;
    const struct profile *replacements;

    // A deeper stack keeps its leaf end under a "(truncated)" root, this many frames in all.
    // 0 for no limit.
    uint32_t max_depth;

    // Whether events and variances, which only we read, are copied too. Without events, a row
    // whose values are all zero is left out.
    bool timeline;
};

// Events move to the target's time_nanos, so that is set first. Failure sets `target->failed`.
void profile_copy(struct profile *target, const struct profile *source,
                  const struct copy_plan *plan);

#endif
