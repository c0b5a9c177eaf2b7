#include "storage/sample.h"

#include "core/numbers.h"

// The rest of max_memory is kept for the labels of dropped samples, and half for the timeline.
static size_t room_for_stacks(const struct recording *recording)
{
    size_t limit = recording->options.max_memory;
    return beyond(limit - limit / 8, sample_table_used(&recording->samples));
}

bool sample_begin(struct sample *sample, VALUE identity, VALUE chain)
{
    *sample = (struct sample){.recipients = recordings_recipients(chain),
                              .identity = identity,
                              .chain = chain,
                              .period = UINT64_MAX,
                              .stacks_used = recordings.stacks.used};
    size_t room = 0;
    for (struct recording *each = sample->recipients; each; each = each->next_recipient) {
        const struct options *options = &each->options;
        room = most(room, room_for_stacks(each));
        sample->period = least(sample->period, options->interval);
        if (options->max_depth > sample->max_depth) sample->max_depth = options->max_depth;
        sample->wall |= options->wall;
        sample->timeline |= options->timeline;
        sample->inline_gc |= options->inline_gc;
        sample->allocations |= options->allocation_gap != 0;
        sample->heap |= options->heap;
    }
    recordings.stacks.limit = recordings.stacks.used + room;
    return sample->recipients != NULL;
}

struct site sample_site(const struct sample *sample, uint32_t stack)
{
    return (struct site){scope_origin(sample->chain), stack, recordings.generation};
}

struct site site_marked(struct site site, enum mark mark)
{
    site.stack = stack_table_push_mark(&recordings.stacks, site.stack, mark);
    return site;
}

// A recording gets all the time that a finer one samples, but counts samples at its own interval.
static uint64_t count_samples(struct recording *recording, const struct sample *sample,
                              const struct charge *charge)
{
    uint64_t interval = recording->options.interval;
    if (interval == sample->period) return charge->samples;

    recording->sample_credit += least(charge->wall, charge->samples * interval);
    uint64_t count = recording->sample_credit / interval;
    recording->sample_credit %= interval;
    return count;
}

// Keeps the sample's labels while there is room for them, and its state in any case.
static uint32_t add_dropped(struct recording *recording, const struct context *context,
                            const uint64_t *values)
{
    struct stack_table *stacks = &recordings.stacks;
    struct sample_table *samples = &recording->samples;
    size_t limit = stacks->limit, used = stacks->used;
    bool has_room = sample_table_used(samples) < recording->options.max_memory;

    stacks->limit = SIZE_MAX;
    uint32_t stack = stack_table_push_mark(stacks, 0, MARK_DROPPED);
    stacks->limit = has_room ? SIZE_MAX : 0;
    uint32_t id =
        sample_table_add(samples, stack, stack_table_context(stacks, context), values, has_room);
    if (id == 0) {
        struct context bare = {Qnil, {Qnil, 0}, Qnil, Qnil, Qnil, context->state};
        bare.event_kind = context->event_kind;
        stacks->limit = SIZE_MAX;
        id = sample_table_add(samples, stack, stack_table_context(stacks, &bare), values, true);
    }
    stacks->limit = limit;
    samples->stacks_used += stacks->used - used;
    samples->dropped += values[ALLOC_OBJECTS] || values[EVENT_COUNT] ? 1 : values[SAMPLES];
    if (id == 0) samples->warnings |= WARNING_OUT_OF_MEMORY;
    return id;
}

void sample_add_to_timeline(struct recording *recording, uint32_t entry, uint64_t length,
                            uint64_t end)
{
    struct sample_table *samples = &recording->samples;
    uint64_t start = most(beyond(end, length), samples->started_at);
    size_t room = samples->timeline_dropped ? 0 : recording->options.max_memory / 2;
    if (!entry || !sample_table_add_event(samples, entry, start, length, room))
        samples->timeline_dropped++;
}

void sample_share_growth(struct sample *sample)
{
    size_t growth = recordings.stacks.used - sample->stacks_used;
    sample->stacks_used = recordings.stacks.used;
    for (struct recording *each = sample->recipients; growth && each; each = each->next_recipient)
        if (room_for_stacks(each) > 0) each->samples.stacks_used += growth;
}

struct entry_key sample_key(struct sample *sample, uint32_t stack, const struct context *context)
{
    struct entry_key key = {stack, stack_table_context(&recordings.stacks, context), context};
    sample_share_growth(sample);
    return key;
}

uint32_t sample_add(struct recording *recording, const struct entry_key *key,
                    const uint64_t *values)
{
    uint32_t entry = sample_table_add(&recording->samples, key->stack, key->context_id, values,
                                      room_for_stacks(recording) > 0);
    return entry ? entry : add_dropped(recording, key->context, values);
}

void sample_charge(struct sample *sample, struct site site, struct charge charge)
{
    if (charge.wall == 0 && charge.cpu == 0) return;

    struct context context = {sample->identity, site.origin, Qnil, Qnil, Qnil, charge.state};
    if (charge.holder) {
        context.holder = charge.holder;
        context.holder_scope = charge.holder_scope;
    }
    struct entry_key key = sample_key(sample, site.stack, &context);
    for (struct recording *each = sample->recipients; each; each = each->next_recipient) {
        if (!each->options.wall && charge.cpu == 0) continue;
        if (charge.followers_only && !each->options.follow) continue;

        uint64_t values[MEASURES] = {count_samples(each, sample, &charge), charge.cpu, charge.wall};
        uint32_t entry = sample_add(each, &key, values);
        each->samples.wall[charge.state] += charge.wall;
        if (each->options.timeline)
            sample_add_to_timeline(each, entry, each->options.wall ? charge.wall : charge.cpu,
                                   charge.end);
    }
}

void sample_warn(struct sample *sample, enum warning warning)
{
    for (struct recording *each = sample->recipients; each; each = each->next_recipient)
        each->samples.warnings |= warning;
}

void sample_count(struct sample *sample, struct counters counters, enum tick_source source,
                  enum capture capture)
{
    for (struct recording *each = sample->recipients; each; each = each->next_recipient) {
        counters_add(&each->samples.counters, counters);
        each->samples.tick_sources |= 1U << source;
        each->samples.captures |= 1U << capture;
    }
}
