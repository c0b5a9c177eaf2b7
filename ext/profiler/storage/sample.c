#include "storage/sample.h"

#include "os/clock.h"

// The rest of max_memory is kept for the labels of dropped samples, and half for the timeline.
static size_t room_for_stacks(const struct recording *recording)
{
    size_t limit = recording->options.max_memory;
    return beyond(limit - limit / 8, book_used(&recording->book));
}

bool sample_begin(struct sample *sample, VALUE identity, VALUE chain)
{
    *sample = (struct sample){.audience = recordings_audience(chain),
                              .identity = identity,
                              .chain = chain,
                              .period = UINT64_MAX,
                              .store_used = recordings.store.used};
    size_t room = 0;
    for (struct recording *each = sample->audience; each; each = each->next_audience) {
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
    recordings.store.limit = recordings.store.used + room;
    return sample->audience != NULL;
}

bool sample_begin_thread(struct sample *sample, struct thread *thread)
{
    if (!sample_begin(sample, thread->identity, thread->scope)) return false;
    if (recordings.demands.native) sample->natives = &thread->natives;
    return true;
}

struct site sample_site(const struct sample *sample, uint32_t stack)
{
    return (struct site){scope_origin(sample->chain), stack, recordings.generation};
}

struct site site_marked(struct site site, enum mark mark)
{
    site.stack = store_push_mark(&recordings.store, site.stack, mark);
    return site;
}

// A recording hears all the time that a finer one samples, but counts samples at its own interval.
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
    struct store *store = &recordings.store;
    struct book *book = &recording->book;
    size_t limit = store->limit, used = store->used;
    bool has_room = book_used(book) < recording->options.max_memory;

    store->limit = SIZE_MAX;
    uint32_t stack = store_push_mark(store, 0, MARK_DROPPED);
    store->limit = has_room ? SIZE_MAX : 0;
    uint32_t id = book_add(book, stack, store_context(store, context), values, has_room);
    if (id == 0) {
        struct context bare = {Qnil, {Qnil, 0}, Qnil, Qnil, Qnil, context->state};
        store->limit = SIZE_MAX;
        id = book_add(book, stack, store_context(store, &bare), values, true);
    }
    store->limit = limit;
    book->store_used += store->used - used;
    book->dropped += values[ALLOC_OBJECTS] ? 1 : values[SAMPLES];
    if (id == 0) book->troubles |= TROUBLE_OUT_OF_MEMORY;
    return id;
}

static void add_to_timeline(struct recording *recording, uint32_t entry,
                            const struct charge *charge)
{
    struct book *book = &recording->book;
    uint64_t length = recording->options.wall ? charge->wall : charge->cpu;
    uint64_t start = most(beyond(charge->end, length), book->started_at);
    size_t room = book->timeline_dropped ? 0 : recording->options.max_memory / 2;
    if (!entry || !book_add_stretch(book, entry, start, length, room)) book->timeline_dropped++;
}

void sample_share_growth(struct sample *sample)
{
    size_t growth = recordings.store.used - sample->store_used;
    sample->store_used = recordings.store.used;
    for (struct recording *each = sample->audience; growth && each; each = each->next_audience)
        if (room_for_stacks(each) > 0) each->book.store_used += growth;
}

struct posting sample_posting(struct sample *sample, uint32_t stack, const struct context *context)
{
    struct posting posting = {stack, store_context(&recordings.store, context), context};
    sample_share_growth(sample);
    return posting;
}

uint32_t sample_post(struct recording *recording, const struct posting *posting,
                     const uint64_t *values)
{
    uint32_t entry = book_add(&recording->book, posting->stack, posting->context_id, values,
                              room_for_stacks(recording) > 0);
    return entry ? entry : add_dropped(recording, posting->context, values);
}

void sample_charge(struct sample *sample, struct site site, struct charge charge)
{
    if (charge.wall == 0 && charge.cpu == 0) return;

    struct context context = {sample->identity, site.origin, Qnil, Qnil, Qnil, charge.state};
    if (charge.holder) {
        context.holder = charge.holder;
        context.holder_scope = charge.holder_scope;
    }
    struct posting posting = sample_posting(sample, site.stack, &context);
    for (struct recording *each = sample->audience; each; each = each->next_audience) {
        if (!each->options.wall && charge.cpu == 0) continue;
        if (charge.followers_only && !each->options.follow) continue;

        uint64_t values[MEASURES] = {count_samples(each, sample, &charge), charge.cpu, charge.wall};
        uint32_t entry = sample_post(each, &posting, values);
        each->book.wall[charge.state] += charge.wall;
        if (each->options.timeline) add_to_timeline(each, entry, &charge);
    }
}

void sample_end(struct sample *sample, struct thread *thread, enum capture capture)
{
    if (LOAD(thread->skipped_ticks))
        thread->tally.skipped_ticks += atomic_exchange(&thread->skipped_ticks, 0);

    for (struct recording *each = sample->audience; each; each = each->next_audience) {
        struct book *book = &each->book;
        book->tally.skipped_ticks += thread->tally.skipped_ticks;
        book->tally.abandoned_walks += thread->tally.abandoned_walks;
        book->tally.native_fallbacks += thread->tally.native_fallbacks;
        book->tally.cost += thread->tally.cost;
        book->tick_sources |= 1U << thread->ticker.source;
        book->captures |= 1U << capture;
    }
    thread->tally = (struct tally){0};
}
