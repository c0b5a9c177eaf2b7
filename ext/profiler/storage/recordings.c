#include "storage/recordings.h"

#include "core/numbers.h"
#include "os/pages.h"

enum { LEAST_WASTE = 1 << 20, LEAST_CLOSED_SCOPES = 1024, STACK_BYTES_PER_SCOPE = 1024 };

struct recordings recordings;

static size_t used_when_tidy;
static size_t closed_scopes;

void recordings_init(void)
{
    stack_table_init(&recordings.stacks, pages_allocator);
    recordings.generation = 1;
}

struct recording *recordings_next(const struct recording *previous)
{
    if (!previous) return recordings.everywhere ? recordings.everywhere : recordings.following;
    return previous->next || previous->options.follow ? previous->next : recordings.following;
}

void recordings_mark(void)
{
    stack_table_mark(&recordings.stacks);
    for (struct recording *each = NULL; (each = recordings_next(each));) rb_gc_mark(each->self);
}

static struct recording **link_to(const struct recording *member, const struct recording *target)
{
    struct recording **link =
        member->options.follow ? &recordings.following : &recordings.everywhere;
    while (*link != target) link = &(*link)->next;
    return link;
}

static uint64_t finer(uint64_t so_far, uint64_t interval)
{
    return so_far ? least(so_far, interval) : interval;
}

// Where two recordings force different ways of sampling, the earlier one wins.
static void gather_demands(void)
{
    struct demands demands = {.allocation_gap = UINT64_MAX};
    for (struct recording *each = NULL; (each = recordings_next(each));) {
        const struct options *options = &each->options;
        if (!options->follow) demands.interval = finer(demands.interval, options->interval);
        demands.finest_interval = finer(demands.finest_interval, options->interval);
        if (options->allocation_gap)
            demands.allocation_gap = least(demands.allocation_gap, options->allocation_gap);
        if (demands.ticks == TICKS_AUTO) demands.ticks = options->ticks;
        if (demands.capture == CAPTURE_AUTO) demands.capture = options->capture;
        if (options->native > demands.native) demands.native = options->native;
        demands.timeline |= options->timeline;
        demands.allocations |= options->allocation_gap != 0;
        demands.adapts |= options->allocation_gap == ADAPTIVE_GAP;
        demands.heap |= options->heap;
        demands.events |= RTEST(options->events);
    }
    recordings.demands = recordings.shut_down ? (struct demands){0} : demands;
    STORE(recordings.active, !recordings.shut_down && recordings_next(NULL) != NULL);
}

void recordings_shut_down(void)
{
    recordings.shut_down = true;
    gather_demands();
}

void recordings_add(struct recording *recording, uint64_t now)
{
    sample_table_init(&recording->samples, pages_allocator, now);
    recording->began_at = now;
    recording->next = NULL;
    recording->running = true;
    *link_to(recording, NULL) = recording;
    gather_demands();
}

static void replace_stacks(const struct stack_table *stacks)
{
    recordings.stacks = *stacks;
    recordings.generation++;
    used_when_tidy = stacks->used;
    closed_scopes = 0;
}

static void empty_stacks(void)
{
    stack_table_free(&recordings.stacks);
    replace_stacks(&recordings.stacks);
}

void recordings_remove(struct recording *recording)
{
    *link_to(recording, recording) = recording->next;
    recording->running = false;
    sample_table_free(&recording->samples);
    gather_demands();
    if (!recordings_next(NULL)) empty_stacks();
}

struct recording *recordings_recipients(VALUE chain)
{
    struct recording *recipients = NULL;
    for (struct recording *each = recordings.everywhere; each; each = each->next) {
        each->next_recipient = recipients;
        recipients = each;
    }
    if (!recordings.following) return recipients;

    FOR_OPEN_SCOPES (self, chain) {
        const struct scope *scope = scope_at(self);
        if (scope->kind != SCOPE_FOLLOW || !scope->recording) continue;
        scope->recording->next_recipient = recipients;
        recipients = scope->recording;
    }
    return recipients;
}

void recordings_warn(enum warning warning)
{
    for (struct recording *each = NULL; (each = recordings_next(each));)
        each->samples.warnings |= warning;
}

static bool copy_out(const struct recording *recording, struct sample_table *samples,
                     struct stack_table *stacks)
{
    struct stack_table_copy copy;
    stack_table_init(stacks, heap_allocator);
    sample_table_init(samples, heap_allocator, 0);
    stack_table_copy_init(&copy, &recordings.stacks, stacks);
    bool copied = sample_table_copy(samples, &recording->samples, &copy);
    if (copied && recording->options.retainers)
        copied = sample_table_copy_objects(samples, &recording->samples, &copy);
    stack_table_copy_free(&copy);
    return copied;
}

bool recordings_hand_over(struct recording *recording, bool keep, uint64_t now,
                          struct sample_table *samples, struct stack_table *stacks)
{
    bool alone = recordings_next(NULL) == recording && !recordings_next(recording);
    if (keep || !alone || recording->samples.objects.count > 0) {
        if (!copy_out(recording, samples, stacks)) return false;
        if (!keep) sample_table_restart(&recording->samples, now);
        return true;
    }
    struct stack_table empty;
    stack_table_init(&empty, pages_allocator);
    *samples = recording->samples;
    *stacks = recordings.stacks;
    replace_stacks(&empty);
    sample_table_init(&recording->samples, pages_allocator, now);
    return true;
}

void recordings_clear(uint64_t now)
{
    for (struct recording *each = NULL; (each = recordings_next(each));) {
        sample_table_free(&each->samples);
        sample_table_init(&each->samples, pages_allocator, now);
        each->began_at = now;
    }
    empty_stacks();
    gather_demands();
}

static bool copy_tables(struct vec *tables, struct stack_table *stacks)
{
    struct stack_table_copy copy;
    bool copied = true;
    stack_table_copy_init(&copy, &recordings.stacks, stacks);
    for (struct recording *each = NULL; copied && (each = recordings_next(each));) {
        struct sample_table *samples = vec_append(tables, NULL, 1);
        if (samples) sample_table_init(samples, pages_allocator, 0);
        copied = samples && sample_table_copy(samples, &each->samples, &copy) &&
                 sample_table_copy_objects(samples, &each->samples, &copy);
    }
    stack_table_copy_free(&copy);
    return copied;
}

// All or nothing: when memory runs out, everything stays as it was.
void recordings_rebuild(void)
{
    struct stack_table stacks;
    struct vec tables;
    stack_table_init(&stacks, pages_allocator);
    vec_init(&tables, sizeof(struct sample_table), heap_allocator);
    bool copied = copy_tables(&tables, &stacks);

    struct recording *each = NULL;
    for (uint32_t index = 0; index < tables.count; index++) {
        each = recordings_next(each);
        sample_table_free(copied ? &each->samples : vec_at(&tables, index));
        if (copied) each->samples = *(struct sample_table *)vec_at(&tables, index);
    }
    vec_free(&tables);
    stack_table_free(copied ? &recordings.stacks : &stacks);
    if (copied) replace_stacks(&stacks);
}

void recordings_tidy(void)
{
    if (recordings.stacks.used >= 2 * used_when_tidy + LEAST_WASTE) recordings_rebuild();
}

// A rebuild takes time in proportion to the stack table, so a larger one waits for more scopes.
bool recordings_scope_closed(void)
{
    size_t due = LEAST_CLOSED_SCOPES + used_when_tidy / STACK_BYTES_PER_SCOPE;
    for (struct recording *each = NULL; (each = recordings_next(each));)
        due = least(due, each->options.max_memory / STACK_BYTES_PER_SCOPE);
    return ++closed_scopes >= due;
}

bool recording_covers(const struct recording *recording, VALUE chain)
{
    if (!recording->options.follow) return true;
    FOR_OPEN_SCOPES (scope, chain)
        if (scope == recording->scope) return true;
    return false;
}
