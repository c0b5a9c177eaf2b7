#include "storage/sample_table.h"

#include "core/numbers.h"

enum { ENTRY_KEY_SIZE = 2 * sizeof(uint32_t), ENTRY_COST = sizeof(struct entry) + 16 };

void sample_table_init(struct sample_table *samples, allocator allocate, uint64_t now)
{
    *samples = (struct sample_table){.started_at = now};
    table_init(&samples->entries, ENTRY_KEY_SIZE, sizeof(struct entry), allocate);
    vec_init(&samples->variances, sizeof(struct variances), allocate);
    vec_init(&samples->timeline, sizeof(struct timeline_event), allocate);
    vec_init(&samples->objects, sizeof(struct live_object), allocate);
    size_track_init(&samples->sizes, allocate);
    event_names_init(&samples->event_names, allocate);
}

void sample_table_free(struct sample_table *samples)
{
    table_free(&samples->entries);
    vec_free(&samples->variances);
    vec_free(&samples->timeline);
    vec_free(&samples->objects);
    size_track_free(&samples->sizes);
    event_names_free(&samples->event_names);
}

void sample_table_restart(struct sample_table *samples, uint64_t now)
{
    struct vec objects = samples->objects;
    samples->objects.items = NULL;
    sample_table_free(samples);
    sample_table_init(samples, objects.allocate, now);
    samples->objects = objects;
}

static size_t timeline_used(const struct sample_table *samples)
{
    return samples->timeline.count * sizeof(struct timeline_event);
}

size_t sample_table_used(const struct sample_table *samples)
{
    return samples->stacks_used + (size_t)table_count(&samples->entries) * ENTRY_COST +
           timeline_used(samples) + (size_t)samples->objects.count * LIVE_OBJECT_COST +
           samples->variances.count * sizeof(struct variances) +
           event_names_used(&samples->event_names);
}

uint32_t sample_table_add(struct sample_table *samples, uint32_t stack, uint32_t context,
                          const uint64_t *values, bool may_grow)
{
    if (stack == NO_ROOM || context == NO_ROOM) return 0;

    uint32_t key[] = {stack, context};
    uint32_t id =
        may_grow ? table_intern(&samples->entries, key) : table_find(&samples->entries, key);
    if (id == 0) return 0;

    struct entry *entry = table_at(&samples->entries, id);
    for (int measure = 0; measure < MEASURES; measure++) entry->values[measure] += values[measure];
    return id;
}

static double *variances_of(struct sample_table *samples, uint32_t entry)
{
    struct vec *all = &samples->variances;
    if (entry >= all->count && !vec_append(all, NULL, entry + 1 - all->count)) return NULL;
    return ((struct variances *)vec_at(all, entry))->of;
}

void sample_table_add_variance(struct sample_table *samples, uint32_t entry, enum measure objects,
                               uint64_t weight, uint64_t size)
{
    if (entry == 0 || weight <= 1) return;
    double *sums = variances_of(samples, entry);
    if (!sums) {
        samples->warnings |= WARNING_OUT_OF_MEMORY;
        return;
    }
    sums[objects - ALLOC_OBJECTS] += sampling_variance(weight, 1);
    sums[objects - ALLOC_OBJECTS + 1] += sampling_variance(weight, size);
}

double sample_table_variance(const struct sample_table *samples, uint32_t entry,
                             enum measure measure)
{
    if (entry >= samples->variances.count || measure < ALLOC_OBJECTS || measure > INUSE_SPACE)
        return 0;
    return ((struct variances *)vec_at(&samples->variances, entry))->of[measure - ALLOC_OBJECTS];
}

void sample_table_clear_inuse(struct sample_table *samples)
{
    for (uint32_t id = 1; id <= table_count(&samples->entries); id++) {
        struct entry *entry = table_at(&samples->entries, id);
        entry->values[INUSE_OBJECTS] = entry->values[INUSE_SPACE] = 0;
    }
    for (uint32_t id = 1; id < samples->variances.count; id++) {
        double *sums = variances_of(samples, id);
        sums[INUSE_OBJECTS - ALLOC_OBJECTS] = sums[INUSE_SPACE - ALLOC_OBJECTS] = 0;
    }
}

bool sample_table_add_event(struct sample_table *samples, uint32_t entry, uint64_t start,
                            uint64_t length, size_t room)
{
    // Rounding both ends keeps neighbours touching, and the sum true.
    uint64_t left = (start + length) / MICROSECOND - start / MICROSECOND;
    while (left > 0) {
        struct timeline_event event = {start, (uint32_t)least(left, UINT32_MAX), entry};
        if (timeline_used(samples) >= room || !vec_append(&samples->timeline, &event, 1))
            return false;
        start += event.microseconds * MICROSECOND;
        left -= event.microseconds;
    }
    return true;
}

static bool copy_variances(struct sample_table *to, const struct sample_table *from,
                           const uint32_t *new_ids)
{
    for (uint32_t id = 1; id < from->variances.count; id++) {
        double *sums = variances_of(to, new_ids[id]);
        if (!sums) return false;
        for (enum measure measure = ALLOC_OBJECTS; measure <= INUSE_SPACE; measure++)
            sums[measure - ALLOC_OBJECTS] += sample_table_variance(from, id, measure);
    }
    return true;
}

static bool copy_entries(struct sample_table *to, const struct sample_table *from,
                         struct stack_table_copy *copy, uint32_t *new_ids)
{
    for (uint32_t id = 1; id <= table_count(&from->entries); id++) {
        const struct entry *entry = table_at(&from->entries, id);
        new_ids[id] =
            sample_table_add(to, stack_table_copy_stack(copy, entry->stack),
                             stack_table_copy_context(copy, entry->context), entry->values, true);
        if (new_ids[id] == 0) return false;
    }
    if (from->timeline.count == 0) return true;
    if (!vec_append(&to->timeline, from->timeline.items, from->timeline.count)) return false;

    for (uint32_t index = 0; index < to->timeline.count; index++) {
        struct timeline_event *event = vec_at(&to->timeline, index);
        event->entry = new_ids[event->entry];
    }
    return true;
}

bool sample_table_copy(struct sample_table *to, const struct sample_table *from,
                       struct stack_table_copy *copy)
{
    struct sample_table counters = *from;
    counters.entries = to->entries;
    counters.variances = to->variances;
    counters.timeline = to->timeline;
    counters.objects = to->objects;
    counters.sizes = to->sizes;
    counters.event_names = to->event_names;
    *to = counters;

    size_t used = copy->to->used;
    uint32_t *new_ids = calloc((size_t)table_count(&from->entries) + 1, sizeof *new_ids);
    bool copied = new_ids && copy_entries(to, from, copy, new_ids) &&
                  copy_variances(to, from, new_ids) && size_track_copy(&to->sizes, &from->sizes) &&
                  event_names_copy(&to->event_names, &from->event_names);
    free(new_ids);
    to->stacks_used = copy->to->used - used;
    return copied;
}

bool sample_table_copy_objects(struct sample_table *to, const struct sample_table *from,
                               struct stack_table_copy *copy)
{
    for (uint32_t index = 0; index < from->objects.count; index++) {
        struct live_object object = *(const struct live_object *)vec_at(&from->objects, index);
        object.stack = stack_table_copy_stack(copy, object.stack);
        object.context = stack_table_copy_context(copy, object.context);
        if (object.stack == NO_ROOM || object.context == NO_ROOM) return false;
        if (!vec_append(&to->objects, &object, 1)) return false;
    }
    return true;
}
