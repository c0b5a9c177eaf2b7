#include <string.h>

#include "core/profile_copy.h"
#include "core/profile_rollup.h"
#include "random_profile.h"

enum { ROUNDS = 100, ROWS = 60, GROUPS = 5, MAX_DEPTH = 12 };

static const uint32_t same_columns[COLUMNS] = {0, 1};

// The frames of a row, leaf first.
static uint32_t frames_of(const struct profile *profile, uint32_t row, uint32_t *frames)
{
    uint32_t depth = 0;
    for (uint32_t id = ((struct row *)table_at(&profile->rows, row))->stack; id != 0;) {
        const struct stack *node = table_at(&profile->stacks, id);
        CHECK(node->parent < id && depth < MAX_DEPTH);
        frames[depth++] = node->frame;
        id = node->parent;
    }
    return depth;
}

static void a_stack_has_one_id(struct profile *profile)
{
    uint32_t count = table_count(&profile->stacks), frames[MAX_DEPTH];
    for (uint32_t row = 1; row <= table_count(&profile->rows); row++) {
        uint32_t stack = 0;
        for (uint32_t depth = frames_of(profile, row, frames); depth-- > 0;)
            stack = profile_stack(profile, stack, frames[depth]);
        CHECK(stack == ((struct row *)table_at(&profile->rows, row))->stack);
    }
    CHECK(table_count(&profile->stacks) == count);
}

static void a_merge_is_the_sum(const struct profile *first)
{
    struct profile second, merged;
    random_profile(&second, ROWS);
    second.time_nanos = 5000000;
    empty_profile(&merged);
    struct copy_plan plan = {.columns = same_columns, .timeline = true};
    profile_copy(&merged, &second, &plan);
    profile_copy(&merged, first, &plan);
    profile_copy(&merged, first, &plan);

    CHECK(!merged.failed && digest(&merged) == 2 * digest(first) + digest(&second));
    profile_free(&second);
    profile_free(&merged);
}

static void the_parts_of_a_split_add_up(const struct profile *profile)
{
    uint32_t rows[2][ROWS], counts[2] = {0};
    for (uint32_t row = 1; row <= table_count(&profile->rows); row++) {
        uint32_t side = random_below(2);
        rows[side][counts[side]++] = row;
    }
    uint64_t sum = 0;
    for (int side = 0; side < 2; side++) {
        struct profile part;
        empty_profile(&part);
        struct copy_plan plan = {.columns = same_columns,
                                 .rows = rows[side],
                                 .row_count = counts[side],
                                 .timeline = true};
        profile_copy(&part, profile, &plan);
        sum += digest(&part);
        profile_free(&part);
    }
    CHECK(sum == digest(profile));
}

static void a_cut_stack_keeps_its_leaf_end(const struct profile *profile)
{
    uint32_t row = 1 + random_below(table_count(&profile->rows)), limit = 1 + random_below(8);
    struct profile cut;
    empty_profile(&cut);
    struct copy_plan plan = {
        .columns = same_columns, .rows = &row, .row_count = 1, .max_depth = limit};
    profile_copy(&cut, profile, &plan);

    uint32_t before[MAX_DEPTH] = {0}, after[MAX_DEPTH] = {0};
    uint32_t depth = frames_of(profile, row, before);
    CHECK(frames_of(&cut, 1, after) == (depth < limit ? depth : limit));
    // The frame under the marker may have lost its `inlined`.
    for (uint32_t index = 0; index < depth && (depth <= limit || index + 2 < limit); index++)
        CHECK(mix_frame(0, profile, before[index]) == mix_frame(0, &cut, after[index]));
    profile_free(&cut);
}

struct sums {
    int64_t self[GROUPS], total[GROUPS], callers[GROUPS], callees[GROUPS];
};

static void sum_row_slowly(const struct rollup *rollup, uint32_t row, struct sums *sums)
{
    uint32_t frames[MAX_DEPTH], path[MAX_DEPTH] = {0}, length = 0;
    for (uint32_t depth = frames_of(rollup->profile, row, frames), at = 0; at < depth; at++)
        if (rollup->groups[frames[at]]) path[length++] = rollup->groups[frames[at]];

    sums->self[path[0]] += rollup->weights[row];
    for (uint32_t group = 1; group < GROUPS; group++) {
        bool present = false, calls = false, called = false;
        for (uint32_t at = 0; at < length; at++) {
            present |= path[at] == group;
            calls |= path[at] == group && at > 0 && path[at - 1] == 1;
            called |= path[at] == 1 && at > 0 && path[at - 1] == group;
        }
        sums->total[group] += present * rollup->weights[row];
        sums->callers[group] += calls * rollup->weights[row];
        sums->callees[group] += called * rollup->weights[row];
    }
}

static void rollups_agree_with_a_slow_count(const struct profile *profile)
{
    uint32_t groups[ROWS * MAX_DEPTH + 1];
    int64_t weights[ROWS + 1];
    for (size_t id = 0; id < sizeof groups / sizeof *groups; id++)
        groups[id] = random_below(GROUPS);
    for (size_t id = 0; id <= ROWS; id++) weights[id] = (int64_t)random_below(9) - 2;

    struct rollup rollup = {profile, groups, GROUPS, weights};
    struct sums fast = {0}, slow = {0};
    CHECK(rollup_totals(&rollup, fast.self, fast.total));
    CHECK(rollup_neighbours(&rollup, 1, fast.callers, fast.callees));
    for (uint32_t row = 1; row <= table_count(&profile->rows); row++)
        sum_row_slowly(&rollup, row, &slow);
    CHECK(memcmp(&fast, &slow, sizeof fast) == 0);
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct profile profile;
        random_profile(&profile, 1 + random_below(ROWS));
        a_stack_has_one_id(&profile);
        a_merge_is_the_sum(&profile);
        the_parts_of_a_split_add_up(&profile);
        a_cut_stack_keeps_its_leaf_end(&profile);
        rollups_agree_with_a_slow_count(&profile);
        profile_free(&profile);
    }
    return 0;
}
