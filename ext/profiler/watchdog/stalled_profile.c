#include "watchdog/stalled_profile.h"

#include "core/utf8.h"
#include "symbolize/label_sets.h"
#include "symbolize/snapshot.h"
#include "symbolize/stack_names.h"
#include "thread_dump/from_native.h"

enum { TIME_MEASURES = WALL + 1 };

struct time_row {
    uint32_t stack;
    enum state state;
    bool is_own; // of the deadline's thread
    int64_t values[TIME_MEASURES];
};

struct making {
    struct profile *profile;
    const struct dump_text *thread;
    struct snapshot snapshot; // with no samples: they are in `rows`
    struct vec rows;
    struct time_row rest;
    struct dump_text *names; // a frame for each node that is a handle, in order
};

// Unlike a flush, this reads no Ruby object, and leaves the recording as it was.
static bool copy_rows(struct making *making, const struct recording *recording,
                      const struct thread *thread)
{
    struct stack_table_copy copy;
    stack_table_copy_init(&copy, &recordings.stacks, &making->snapshot.stacks);
    uint64_t unassigned = making->snapshot.ended_at - recording->samples.started_at;
    bool copied = true;
    for (uint32_t id = 1; copied && id <= table_count(&recording->samples.entries); id++) {
        const struct entry *entry = table_at(&recording->samples.entries, id);
        const struct context *context = stack_table_context_at(&recordings.stacks, entry->context);
        if (context->state >= STATES) continue;

        struct time_row row = {stack_table_copy_stack(&copy, entry->stack), context->state,
                               context->thread == thread->identity};
        for (int each = 0; each < TIME_MEASURES; each++)
            row.values[each] = (int64_t)entry->values[each];
        if (row.is_own) unassigned = beyond(unassigned, entry->values[WALL]);
        copied = row.stack != NO_ROOM && vec_append(&making->rows, &row, 1);
    }
    stack_table_copy_free(&copy);

    uint64_t cpu = beyond(clock_cpu(LOAD(thread->tid)), thread->time.cpu);
    making->rest.values[CPU] = (int64_t)least(cpu + thread->time.unassigned.cpu, unassigned);
    making->rest.values[WALL] = (int64_t)unassigned;
    return copied;
}

static bool copy_recording(struct making *making, const struct deadline *deadline)
{
    if (!dump_lock_sampler()) return false;

    const struct recording *recording = NULL;
    while ((recording = recordings_next(recording)) && recording->self != deadline->sampler)
        continue;
    struct snapshot *snapshot = &making->snapshot;
    if (recording) {
        snapshot->options = (struct options){.wall = recording->options.wall,
                                             .interval = recording->options.interval};
        snapshot->samples.started_at = recording->samples.started_at;
        snapshot->ended_at = clock_now();
        snapshot->ended_unix = clock_unix();
    }
    bool copied = recording && copy_rows(making, recording, deadline->record);
    sampler_unlock();
    return copied;
}

static bool name_node(void *argument, size_t step)
{
    struct making *making = argument;
    const struct stack_table *stacks = &making->snapshot.stacks;
    if (step >= table_count(&stacks->nodes) || !dump_text_has_room(making->names, 2)) return false;

    const struct node *node = stack_table_node(stacks, (uint32_t)step + 1);
    if (node->line >= 0) dump_frame(making->names, node->value, node->line);
    return true;
}

static uint32_t add_text(struct profile *profile, const char *text)
{
    struct vec valid;
    vec_init(&valid, 1, heap_allocator);
    if (!utf8_scrub((const uint8_t *)text, strlen(text), &valid)) profile->failed = true;
    uint32_t id = valid.count ? profile_string(profile, valid.items, valid.count) : 0;
    vec_free(&valid);
    return id;
}

static uint32_t push_frame(struct profile *profile, uint32_t parent, const char *const *fields)
{
    struct function function = {.name = add_text(profile, fields[0])};
    function.file = add_text(profile, fields[1]);
    function.start_line = strtol(fields[3], NULL, 10);
    struct frame frame = {profile_function(profile, function),
                          (uint32_t)strtol(fields[2], NULL, 10)};
    return profile_stack(profile, parent, profile_frame(profile, frame));
}

// A parent's id is lower than its children's. Native frames and the JIT's marks are left out.
static bool name_stacks(const struct making *making, uint32_t *named)
{
    const struct stack_table *stacks = &making->snapshot.stacks;
    size_t offset = 0;
    for (uint32_t id = 1; id <= table_count(&stacks->nodes); id++) {
        const struct node *node = stack_table_node(stacks, id);
        struct dump_record record;
        named[id] = named[node->parent];
        if (node->line == NODE_MARK && node->value < MARK_YJIT && node->value != MARK_MORE_NATIVE)
            named[id] = stack_names_push_mark(making->profile, named[id], (enum mark)node->value);
        if (node->line < 0) continue;
        if (!dump_text_read(making->names, &offset, &record) || record.tag != TAG_FRAME)
            return false;
        named[id] = push_frame(making->profile, named[id], record.fields);
    }
    return true;
}

// The frames of the thread's dump, which has them leaf first.
static uint32_t current_stack(const struct making *making)
{
    size_t offsets[MOST_FRAMES], count = 0;
    struct dump_record record;
    for (size_t start = 0, end = 0; dump_text_read(making->thread, &end, &record); start = end)
        if (record.tag == TAG_FRAME && count < MOST_FRAMES) offsets[count++] = start;

    uint32_t stack = count ? 0 : stack_names_push_mark(making->profile, 0, MARK_NOT_SAMPLED);
    while (count > 0 && dump_text_read(making->thread, &offsets[--count], &record))
        stack = push_frame(making->profile, stack, record.fields);
    return stack;
}

struct label_list {
    struct label labels[MOST_SAMPLE_LABELS];
    size_t count;
};

// The first value that a key is given wins.
static void add_label(struct profile *profile, struct label_list *list, const char *key,
                      const char *value)
{
    struct label label = {add_text(profile, key), add_text(profile, value)};
    for (size_t index = 0; index < list->count; index++)
        if (list->labels[index].key == label.key) return;
    if (label.text && list->count < MOST_SAMPLE_LABELS) list->labels[list->count++] = label;
}

// Only the time that no sample has is known to be inside the thread's events.
static void add_row(const struct making *making, const struct time_row *row, bool in_events)
{
    struct profile *profile = making->profile;
    struct label_list list = {.count = 0};
    struct dump_record record;
    add_label(profile, &list, "state", STATE_NAMES[row->state]);
    for (size_t offset = 0; dump_text_read(making->thread, &offset, &record);) {
        if (record.tag == TAG_FRAME) break;
        if (record.tag == TAG_LABEL || (record.tag == TAG_EVENT && in_events))
            add_label(profile, &list, record.fields[0], record.fields[1]);
        if (record.tag != TAG_THREAD || !row->is_own) continue;
        add_label(profile, &list, "thread_id", record.fields[0]);
        add_label(profile, &list, "thread_name", record.fields[1]);
    }
    profile_add(profile, row->stack, profile_label_set(profile, list.labels, list.count),
                row->values);
}

static void add_rest(const struct making *making)
{
    uint32_t stack = current_stack(making);
    int64_t cpu = making->rest.values[CPU], waited = making->rest.values[WALL] - cpu;
    if (cpu > 0)
        add_row(making, &(struct time_row){stack, STATE_RUNNING, true, {1, cpu, cpu}}, true);
    if (waited > 0 && making->snapshot.options.wall)
        add_row(making, &(struct time_row){stack, STATE_BLOCKED, true, {1, 0, waited}}, true);
}

static bool fill(struct making *making)
{
    dump_read_from_native(making->names, name_node, making);
    uint32_t *named =
        calloc((size_t)table_count(&making->snapshot.stacks.nodes) + 1, sizeof *named);
    bool whole = named && name_stacks(making, named);
    snapshot_describe(&making->snapshot, making->profile);
    for (uint32_t index = 0; whole && index < making->rows.count; index++) {
        struct time_row *row = vec_at(&making->rows, index);
        row->stack = named[row->stack];
        add_row(making, row, false);
    }
    if (whole) add_rest(making);
    free(named);
    return whole && !making->profile->failed;
}

bool stalled_profile(struct profile *profile, const struct deadline *deadline,
                     const struct dump_text *thread)
{
    struct thread_dump *room = thread_dump_new();
    if (!room) return false;

    struct making making = {profile, thread, .names = &room->text};
    stack_table_init(&making.snapshot.stacks, heap_allocator);
    vec_init(&making.rows, sizeof(struct time_row), heap_allocator);
    bool made = copy_recording(&making, deadline) && fill(&making);
    vec_free(&making.rows);
    stack_table_free(&making.snapshot.stacks);
    thread_dump_free(room);
    return made;
}
