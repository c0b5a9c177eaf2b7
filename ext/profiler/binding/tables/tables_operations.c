// The work on Tables that Ruby would be too slow for: copying and summing.
#include "binding/tables/tables.h"

#include <ruby/thread.h>
#include <string.h>

#include "core/profile_copy.h"
#include "core/profile_rollup.h"

// Below this many stacks and rows a copy takes under a millisecond, and keeps the GVL.
enum { LARGE_COPY = 1024 };

// Zeroed memory that GC frees if an exception passes, or else rb_free_tmp_buffer.
static void *buffer(volatile VALUE *owner, size_t count, size_t item_size)
{
    return memset(rb_alloc_tmp_buffer2(owner, (long)count + 1, item_size), 0, count * item_size);
}

static void check_length(VALUE array, size_t length)
{
    Check_Type(array, T_ARRAY);
    if ((size_t)RARRAY_LEN(array) != length) rb_raise(rb_eArgError, "expected %zu entries", length);
}

// Ids from `first` up to but not including `end`. Where `first` is 0, nil stands for COPY_NONE.
static const uint32_t *ids(volatile VALUE *owner, VALUE array, uint32_t first, uint32_t end)
{
    Check_Type(array, T_ARRAY);
    uint32_t *all = buffer(owner, RARRAY_LEN(array), sizeof *all);
    for (long index = 0; index < RARRAY_LEN(array); index++) {
        VALUE id = RARRAY_AREF(array, index);
        all[index] = NIL_P(id) && first == 0 ? COPY_NONE : tables_id(id, first, end);
        if (all[index] == end) rb_raise(rb_eIndexError, "%u is too high", end);
    }
    return all;
}

struct copying {
    struct profile *target;
    const struct profile *source;
    struct copy_plan plan;
};

static void *run_copy(void *data)
{
    struct copying *job = data;
    profile_copy(job->target, job->source, &job->plan);
    return NULL;
}

static VALUE copy_rows(VALUE self, VALUE source, VALUE columns, VALUE rows, VALUE label_sets,
                       VALUE replacements, VALUE max_depth, VALUE timeline)
{
    const struct profile *from = tables_readable(rb_obj_freeze(source));
    struct copying job = {.target = tables_writable(self), .source = from};
    volatile VALUE owners[3] = {0};
    check_length(columns, job.target->columns.count);
    job.plan.columns = ids(&owners[0], columns, 0, from->columns.count);
    if (!NIL_P(rows)) {
        job.plan.rows = ids(&owners[1], rows, 1, table_count(&from->rows) + 1);
        job.plan.row_count = RARRAY_LEN(rows);
    }
    if (!NIL_P(label_sets)) {
        check_length(label_sets, blobs_count(&from->label_sets) + 1);
        job.plan.replacements = tables_readable(rb_obj_freeze(replacements));
        tables_writable(self);
        job.plan.label_sets =
            ids(&owners[2], label_sets, 0, blobs_count(&job.plan.replacements->label_sets) + 1);
    }
    job.plan.max_depth = NIL_P(max_depth) ? 0 : tables_id(max_depth, 1, UINT32_MAX);
    job.plan.timeline = RTEST(timeline);

    if (table_count(&from->stacks) + table_count(&from->rows) < LARGE_COPY)
        run_copy(&job);
    else
        rb_thread_call_without_gvl(run_copy, &job, NULL, NULL);

    for (size_t index = 0; index < 3; index++) rb_free_tmp_buffer(&owners[index]);
    RB_GC_GUARD(source);
    RB_GC_GUARD(replacements);
    tables_built(job.target, 0);
    return self;
}

static struct rollup grouped(volatile VALUE *owner, VALUE self, VALUE groups)
{
    struct rollup rollup = {.profile = tables_readable(self), .group_count = 1};
    uint32_t count = table_count(&rollup.profile->frames) + 1;
    check_length(groups, count);
    uint32_t *all = buffer(owner, count, sizeof *all);
    for (uint32_t frame = 1; frame < count; frame++) {
        all[frame] = tables_id(RARRAY_AREF(groups, frame), 0, INT32_MAX);
        if (all[frame] >= rollup.group_count) rollup.group_count = all[frame] + 1;
    }
    rollup.groups = all;
    return rollup;
}

static VALUE row_leaves(VALUE self, VALUE groups)
{
    volatile VALUE owner = 0;
    struct rollup rollup = grouped(&owner, self, groups);
    const struct table *rows = &rollup.profile->rows;
    VALUE all = rb_ary_push(rb_ary_new_capa(table_count(rows) + 1), INT2FIX(0));
    for (uint32_t id = 1; id <= table_count(rows); id++)
        rb_ary_push(all, UINT2NUM(rollup_leaf(&rollup, ((struct row *)table_at(rows, id))->stack)));
    rb_free_tmp_buffer(&owner);
    return all;
}

static VALUE integers(const int64_t *values, uint32_t count)
{
    VALUE all = rb_ary_new_capa(count);
    for (uint32_t index = 0; index < count; index++) rb_ary_push(all, LL2NUM(values[index]));
    return all;
}

// The neighbours of `group`, or the totals when it is 0.
static VALUE sum(VALUE self, VALUE groups, VALUE weights, uint32_t group)
{
    volatile VALUE owners[3] = {0};
    struct rollup rollup = grouped(&owners[0], self, groups);
    uint32_t count = table_count(&rollup.profile->rows) + 1;
    check_length(weights, count);
    int64_t *values = buffer(&owners[1], count, sizeof *values);
    for (uint32_t row = 1; row < count; row++)
        values[row] = tables_integer(RARRAY_AREF(weights, row));
    rollup.weights = values;

    int64_t *first = buffer(&owners[2], (size_t)rollup.group_count * 2, sizeof *first);
    int64_t *second = first + rollup.group_count;
    if (!(group ? rollup_neighbours(&rollup, group, first, second)
                : rollup_totals(&rollup, first, second)))
        rb_memerror();

    VALUE sums =
        rb_assoc_new(integers(first, rollup.group_count), integers(second, rollup.group_count));
    for (size_t index = 0; index < 3; index++) rb_free_tmp_buffer(&owners[index]);
    return sums;
}

static VALUE totals(VALUE self, VALUE groups, VALUE weights)
{
    return sum(self, groups, weights, 0);
}

static VALUE neighbours(VALUE self, VALUE groups, VALUE weights, VALUE group)
{
    return sum(self, groups, weights, tables_id(group, 1, INT32_MAX));
}

void tables_define_operations(VALUE tables)
{
    rb_define_private_method(tables, "copy_rows", copy_rows, 7);
    rb_define_method(tables, "row_leaves", row_leaves, 1);
    rb_define_method(tables, "totals", totals, 2);
    rb_define_method(tables, "neighbours", neighbours, 3);
}
