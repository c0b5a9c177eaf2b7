#include "symbolize/snapshot.h"

#include "os/clock.h"
#include "symbolize/label_sets.h"
#include "symbolize/loading_frame.h"
#include "symbolize/stack_names.h"
#include "threads/thread_list.h"

struct naming {
    const struct snapshot *snapshot;
    struct profile *profile;
    struct naming_counts *counts;
    struct stack_names stacks;
    uint32_t *label_sets; // by context
    uint32_t *rows;       // by entry
    uint64_t holding_since;
};

void snapshot_take(struct snapshot *snapshot, struct recording *recording, bool keep, uint64_t now)
{
    snapshot->options = recording->options;
    snapshot->labels = recording->labels;
    snapshot->ended_at = now;
    snapshot->ended_unix = clock_unix() - (clock_now() - now);
    snapshot->whole =
        recordings_hand_over(recording, keep, now, &snapshot->samples, &snapshot->stacks);
    table_drop_index(&snapshot->samples.entries);
    table_drop_index(&snapshot->stacks.nodes);
    snapshot->taken = true;
}

void snapshot_mark(const struct snapshot *snapshot)
{
    if (!snapshot->taken) return;
    rb_gc_mark(snapshot->labels);
    rb_gc_mark(snapshot->options.events);
    stack_table_mark(&snapshot->stacks);
}

void snapshot_free(struct snapshot *snapshot)
{
    retainers_free(&snapshot->retainers);
    if (!snapshot->taken) return;
    snapshot->taken = false;
    sampler_lock();
    sample_table_free(&snapshot->samples);
    stack_table_free(&snapshot->stacks);
    sampler_unlock();
}

static struct value_type value_type(struct profile *profile, const char *name, const char *unit)
{
    uint32_t name_id = profile_cstring(profile, name);
    return (struct value_type){name_id, profile_cstring(profile, unit)};
}

static bool has_column(const struct options *options, enum measure measure)
{
    if (measure >= EVENT_COUNT) return RTEST(options->events);
    if (measure >= INUSE_OBJECTS) return options->heap;
    if (measure >= ALLOC_OBJECTS) return options->allocation_gap != 0;
    return measure != WALL || options->wall;
}

void snapshot_describe(const struct snapshot *snapshot, struct profile *profile)
{
    static const char *const COLUMNS[MEASURES][2] = {
        {"samples", "count"},       {"cpu", "nanoseconds"},   {"wall", "nanoseconds"},
        {"alloc_objects", "count"}, {"alloc_space", "bytes"}, {"inuse_objects", "count"},
        {"inuse_space", "bytes"},   {"event_count", "count"}, {"event_time", "nanoseconds"},
    };
    const struct options *options = &snapshot->options;
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (has_column(options, measure))
            profile_add_column(profile,
                               value_type(profile, COLUMNS[measure][0], COLUMNS[measure][1]));

    uint64_t duration = snapshot->ended_at - snapshot->samples.started_at;
    profile->period_type = value_type(profile, options->wall ? "wall" : "cpu", "nanoseconds");
    profile->default_type = profile->period_type.name;
    profile->period = (int64_t)options->interval;
    profile->time_nanos = (int64_t)(snapshot->ended_unix - duration);
    profile->duration_nanos = (int64_t)duration;
}

static bool is_unsampled(const struct stack_table *stacks, uint32_t stack)
{
    const struct node *node = stack ? stack_table_node(stacks, stack) : NULL;
    return node && node->line == NODE_MARK && node->value == MARK_NOT_SAMPLED;
}

// `live` is NULL, or the one object that the entry stands for.
static uint32_t name_entry(struct naming *naming, const struct entry *entry,
                           const struct live_object *live)
{
    const struct snapshot *snapshot = naming->snapshot;
    const struct context *context = stack_table_context_at(&snapshot->stacks, entry->context);
    uint32_t *labels = &naming->label_sets[entry->context];
    if (*labels == 0)
        *labels = label_set_of(naming->profile, context, &snapshot->options, snapshot->labels);

    bool truncated;
    uint32_t stack = stack_names_get(&naming->stacks, entry->stack, &truncated);
    if (!truncated)
        stack =
            loading_frame_add(naming->profile, &snapshot->stacks, &snapshot->options, entry, stack);
    struct naming_counts *counts = naming->counts;
    counts->samples += entry->values[SAMPLES];
    counts->cpu += entry->values[CPU];
    if (context->state == STATE_RUNNING && is_unsampled(&snapshot->stacks, entry->stack))
        counts->unsampled += entry->values[CPU];
    if (truncated) counts->truncated += entry->values[SAMPLES];
    if (context->state == STATE_RUNNING || context->state == STATE_GC)
        counts->cpu_samples += entry->values[SAMPLES];

    int64_t values[MEASURES], *value = values;
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (has_column(&snapshot->options, measure)) *value++ = (int64_t)entry->values[measure];
    uint32_t set =
        live ? retainers_label(&snapshot->retainers, live->key, naming->profile, *labels) : *labels;
    return profile_add(naming->profile, stack, set, values);
}

static void add_variances(const struct naming *naming, uint32_t entry)
{
    const struct snapshot *snapshot = naming->snapshot;
    uint32_t column = 0;
    for (enum measure measure = 0; measure <= INUSE_SPACE; measure++)
        if (has_column(&snapshot->options, measure))
            profile_add_variance(naming->profile, naming->rows[entry], column++,
                                 sample_table_variance(&snapshot->samples, entry, measure));
}

// As one is whose live objects have died since an earlier snapshot.
static bool is_empty(const struct entry *entry)
{
    static const uint64_t zeros[MEASURES];
    return memcmp(entry->values, zeros, sizeof zeros) == 0;
}

// Objects from one entry can have different retainers, so each is named by itself.
static void name_live_objects(struct naming *naming)
{
    const struct vec *objects = &naming->snapshot->samples.objects;
    uint32_t column = 0;
    for (enum measure measure = 0; measure < INUSE_OBJECTS; measure++)
        column += has_column(&naming->snapshot->options, measure);
    for (uint32_t index = 0; index < objects->count && !naming->profile->failed; index++) {
        const struct live_object *live = vec_at(objects, index);
        struct entry entry = {
            live->stack,
            live->context,
            {[INUSE_OBJECTS] = live->weight, [INUSE_SPACE] = live->weight * live->size}};
        uint32_t row = entry.values[INUSE_SPACE] ? name_entry(naming, &entry, live) : 0;
        profile_add_variance(naming->profile, row, column, sampling_variance(live->weight, 1));
        profile_add_variance(naming->profile, row, column + 1,
                             sampling_variance(live->weight, live->size));
        thread_give_way(&naming->holding_since);
    }
}

static VALUE name_all(VALUE argument)
{
    struct naming *naming = (struct naming *)argument;
    const struct sample_table *samples = &naming->snapshot->samples;
    struct profile *profile = naming->profile;
    stack_names_resolve_native(&naming->stacks);
    for (uint32_t id = 1; id <= table_count(&samples->entries) && !profile->failed; id++) {
        const struct entry *entry = table_at(&samples->entries, id);
        if (!is_empty(entry)) naming->rows[id] = name_entry(naming, entry, NULL);
        if (id < samples->variances.count) add_variances(naming, id);
        thread_give_way(&naming->holding_since);
    }
    if (naming->snapshot->retainers.found) name_live_objects(naming);
    int64_t start = (int64_t)(samples->started_at / MICROSECOND);
    for (uint32_t index = 0; index < samples->timeline.count && !profile->failed; index++) {
        const struct timeline_event *event = vec_at(&samples->timeline, index);
        if (naming->rows[event->entry] == 0) continue;
        profile_add_event(profile, (struct event){(int64_t)(event->start / MICROSECOND) - start,
                                                  event->microseconds, naming->rows[event->entry]});
    }
    return Qnil;
}

static VALUE end_naming(VALUE argument)
{
    struct naming *naming = (struct naming *)argument;
    stack_names_free(&naming->stacks);
    free(naming->label_sets);
    free(naming->rows);
    return Qnil;
}

void snapshot_name(const struct snapshot *snapshot, struct profile *profile,
                   struct naming_counts *counts)
{
    struct naming naming = {snapshot, profile, counts, .holding_since = clock_now()};
    snapshot_describe(snapshot, profile);
    naming.label_sets =
        calloc((size_t)table_count(&snapshot->stacks.contexts) + 1, sizeof(uint32_t));
    naming.rows = calloc((size_t)table_count(&snapshot->samples.entries) + 1, sizeof(uint32_t));
    if (!stack_names_init(&naming.stacks, &snapshot->stacks, &snapshot->options, profile) ||
        !naming.label_sets || !naming.rows || !snapshot->whole)
        profile->failed = true;
    rb_ensure(name_all, (VALUE)&naming, end_naming, (VALUE)&naming);
}
