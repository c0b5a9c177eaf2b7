#include "core/profile_copy.h"

#include <stdlib.h>

struct copier {
    struct profile *target;
    const struct profile *source;
    const struct copy_plan *plan;
    // By id in the source: the id in the target, or 0 until it is copied.
    uint32_t *frames, *stacks, *label_sets, *rows;
    int64_t *values;
    struct vec path, labels;
};

static uint32_t copy_string(struct profile *target, const struct profile *source, uint32_t id)
{
    struct blob text = blobs_at(&source->strings, id);
    return profile_string(target, text.bytes, text.length);
}

static uint32_t copy_frame_as(struct copier *copier, uint32_t id, bool may_be_inlined)
{
    struct profile *target = copier->target;
    const struct profile *source = copier->source;
    struct frame frame = *(struct frame *)table_at(&source->frames, id);
    if (frame.function) {
        struct function function = *(struct function *)table_at(&source->functions, frame.function);
        function.name = copy_string(target, source, function.name);
        function.file = copy_string(target, source, function.file);
        frame.function = profile_function(target, function);
    }
    if (frame.mapping) {
        struct mapping mapping = *(struct mapping *)table_at(&source->mappings, frame.mapping);
        mapping.file = copy_string(target, source, mapping.file);
        mapping.build_id = copy_string(target, source, mapping.build_id);
        frame.mapping = profile_mapping(target, mapping);
    }
    if (!may_be_inlined) frame.inlined = 0;
    return profile_frame(target, frame);
}

static inline uint32_t copy_frame(struct copier *copier, uint32_t id)
{
    if (!copier->frames[id]) copier->frames[id] = copy_frame_as(copier, id, true);
    return copier->frames[id];
}

static const struct stack *source_stack(const struct copier *copier, uint32_t id)
{
    return profile_stack_at(copier->source, id);
}

static inline bool push(struct copier *copier, uint32_t stack)
{
    struct vec *path = &copier->path;
    if (path->count == path->capacity && !vec_reserve(path, (size_t)path->count + 1)) {
        copier->target->failed = true;
        return false;
    }
    ((uint32_t *)(void *)path->items)[path->count++] = stack;
    return true;
}

static inline uint32_t pop(struct copier *copier)
{
    return ((const uint32_t *)(void *)copier->path.items)[--copier->path.count];
}

static uint32_t copy_whole_stack(struct copier *copier, uint32_t id)
{
    copier->path.count = 0;
    for (; id && !copier->stacks[id]; id = source_stack(copier, id)->parent)
        if (!push(copier, id)) return 0;

    uint32_t stack = copier->stacks[id];
    while (copier->path.count > 0) {
        id = pop(copier);
        uint32_t frame = copy_frame(copier, source_stack(copier, id)->frame);
        stack = copier->stacks[id] = profile_stack(copier->target, stack, frame);
    }
    return stack;
}

static uint32_t copy_stack(struct copier *copier, uint32_t id)
{
    uint32_t max_depth = copier->plan->max_depth, above = id;
    copier->path.count = 0;
    for (; above && copier->path.count < max_depth; above = source_stack(copier, above)->parent)
        if (!push(copier, above)) return 0;
    if (max_depth == 0 || above == 0) return copy_whole_stack(copier, id);

    struct profile *target = copier->target;
    struct function marker = {.name = profile_cstring(target, "(truncated)")};
    struct frame root = {.function = profile_function(target, marker)};
    uint32_t stack = profile_stack(target, 0, profile_frame(target, root));
    pop(copier);
    for (bool first = true; copier->path.count > 0; first = false) {
        uint32_t frame = source_stack(copier, pop(copier))->frame;
        frame = first ? copy_frame_as(copier, frame, false) : copy_frame(copier, frame);
        stack = profile_stack(target, stack, frame);
    }
    return stack;
}

static uint32_t copy_label_set(struct copier *copier, uint32_t id)
{
    if (copier->label_sets[id]) return copier->label_sets[id];

    const struct copy_plan *plan = copier->plan;
    const struct profile *from = plan->label_sets ? plan->replacements : copier->source;
    size_t count;
    const struct label *originals =
        profile_labels_at(from, plan->label_sets ? plan->label_sets[id] : id, &count);
    copier->labels.count = 0;
    struct label *labels = vec_append(&copier->labels, originals, count);
    if (!labels) {
        copier->target->failed = true;
        return 0;
    }
    for (struct label *label = labels; label < labels + count; label++) {
        label->key = copy_string(copier->target, from, label->key);
        label->text = copy_string(copier->target, from, label->text);
        label->unit = copy_string(copier->target, from, (uint32_t)label->unit);
    }
    return copier->label_sets[id] = profile_label_set(copier->target, labels, count);
}

static void copy_variances(struct copier *copier, uint32_t id)
{
    for (uint32_t column = 0; column < copier->target->columns.count; column++) {
        uint32_t from = copier->plan->columns[column];
        if (from == COPY_NONE) continue;
        profile_add_variance(copier->target, copier->rows[id], column,
                             profile_variance(copier->source, id, from));
    }
}

static void copy_row(struct copier *copier, uint32_t id)
{
    const struct copy_plan *plan = copier->plan;
    const struct row *row = table_at(&copier->source->rows, id);
    if (plan->label_sets && plan->label_sets[row->labels] == COPY_NONE) return;

    bool wanted = plan->timeline && copier->source->timeline.count > 0;
    for (uint32_t column = 0; column < copier->target->columns.count; column++) {
        uint32_t from = plan->columns[column];
        copier->values[column] = from == COPY_NONE ? 0 : row->values[from];
        wanted |= copier->values[column] != 0;
    }
    if (!wanted) return;

    uint32_t stack = copy_stack(copier, row->stack);
    uint32_t labels = copy_label_set(copier, row->labels);
    copier->rows[id] = profile_add(copier->target, stack, labels, copier->values);
    if (plan->timeline && copier->source->variances.count > 0) copy_variances(copier, id);
}

static void copy_events(struct copier *copier)
{
    const struct profile *source = copier->source;
    uint64_t shift = (uint64_t)(source->time_nanos / 1000 - copier->target->time_nanos / 1000);
    for (uint32_t index = 0; index < source->timeline.count; index++) {
        struct event event = *(struct event *)vec_at(&source->timeline, index);
        event.row = copier->rows[event.row];
        event.start = (int64_t)((uint64_t)event.start + shift);
        if (event.row) profile_add_event(copier->target, event);
    }
}

static uint32_t *id_map(uint32_t count)
{
    return calloc((size_t)count + 1, sizeof(uint32_t));
}

void profile_copy(struct profile *target, const struct profile *source,
                  const struct copy_plan *plan)
{
    struct copier copier = {
        .target = target,
        .source = source,
        .plan = plan,
        .frames = id_map(table_count(&source->frames)),
        .stacks = id_map(table_count(&source->stacks)),
        .label_sets = id_map(blobs_count(&source->label_sets)),
        .rows = id_map(table_count(&source->rows)),
        .values = calloc((size_t)target->columns.count + 1, sizeof(int64_t)),
    };
    vec_init(&copier.path, sizeof(uint32_t), heap_allocator);
    vec_init(&copier.labels, sizeof(struct label), heap_allocator);

    if (copier.frames && copier.stacks && copier.label_sets && copier.rows && copier.values &&
        !source->failed) {
        size_t count = plan->rows ? plan->row_count : table_count(&source->rows);
        for (uint32_t index = 0; index < count && !target->failed; index++)
            copy_row(&copier, plan->rows ? plan->rows[index] : index + 1);
        if (plan->timeline) copy_events(&copier);
    } else {
        target->failed = true;
    }

    free(copier.frames);
    free(copier.stacks);
    free(copier.label_sets);
    free(copier.rows);
    free(copier.values);
    vec_free(&copier.path);
    vec_free(&copier.labels);
}
