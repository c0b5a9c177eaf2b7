// Messages laid end to end parse as one, with repeated fields appended. So the file is written as
// many small Profile messages, and no tree of the whole is ever built.
#include "pprof/encode.h"

#include <stdlib.h>
#include <string.h>

#include "pprof/gzip.h"
#include "pprof/pprof.pb-c.h"

enum { MANY_ROWS = 50000 };

// A frame, and the location of the frames that it is inlined into.
struct location {
    uint32_t outer;
    uint32_t frame;
};

struct encoder {
    const struct profile *profile;
    struct gzip_writer writer;
    struct blobs extra_strings; // numbered after the profile's own
    struct table locations;
    struct vec plain;  // by frame id: its location once it has one, unless it is inlined
    struct vec order;  // the rows' ids, if they are written in another order
    struct vec events; // sorted by row, then start
    // Scratch space for the repeated fields of one message.
    struct vec ids, inlined, children, pointers, gaps, lengths, variances;
    bool failed;
};

// Room for `count` items in `vec`, or NULL.
static void *scratch(struct encoder *encoder, struct vec *vec, size_t count)
{
    if (vec_reserve(vec, count)) return vec->items;
    encoder->failed = true;
    return NULL;
}

static void emit(struct encoder *encoder, const Pprof__Profile *part)
{
    uint8_t *room = gzip_claim(&encoder->writer, pprof__profile__get_packed_size(part));
    if (room) pprof__profile__pack(part, room);
}

// The index of a string that the profile may not hold. Pyroscope compares strings by index, so none
// is written twice. There are few of these, hence the plain search.
static int64_t extra_string(struct encoder *encoder, struct blob text)
{
    const struct blobs *strings = &encoder->profile->strings;
    for (uint32_t id = 0; id <= blobs_count(strings); id++) {
        struct blob known = blobs_at(strings, id);
        if (known.length == text.length && memcmp(known.bytes, text.bytes, text.length) == 0)
            return id;
    }
    uint32_t id;
    if (!blobs_intern(&encoder->extra_strings, text.bytes, text.length, &id))
        encoder->failed = true;
    return (int64_t)blobs_count(strings) + id;
}

static int64_t extra_cstring(struct encoder *encoder, const char *text)
{
    return extra_string(encoder, (struct blob){text, strlen(text)});
}

static Pprof__ValueType value_type(struct value_type type)
{
    Pprof__ValueType message = PPROF__VALUE_TYPE__INIT;
    message.name = type.name;
    message.unit = type.unit;
    return message;
}

static void write_header(struct encoder *encoder, const struct blobs *notes)
{
    const struct profile *profile = encoder->profile;
    for (uint32_t column = 0; column < profile->columns.count; column++) {
        Pprof__ValueType type = value_type(*(struct value_type *)vec_at(&profile->columns, column));
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_sample_types = 1;
        part.sample_types = &(Pprof__ValueType *){&type};
        emit(encoder, &part);
    }

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.comments = scratch(encoder, &encoder->ids, blobs_count(notes));
    if (!part.comments) return;
    for (uint32_t id = 1; id <= blobs_count(notes); id++)
        part.comments[part.n_comments++] = extra_string(encoder, blobs_at(notes, id));

    Pprof__ValueType period_type = value_type(profile->period_type);
    if (period_type.name) part.period_type = &period_type;
    part.period = profile->period;
    part.time_nanos = profile->time_nanos;
    part.duration_nanos = profile->duration_nanos;
    part.default_sample_type = profile->default_type;
    if (profile->timeline.count > 0) part.tick_unit = extra_cstring(encoder, PPROF_TICK_UNIT);
    emit(encoder, &part);
}

static const struct row *row_at(const struct profile *profile, uint32_t id)
{
    return table_at(&profile->rows, id);
}

// Puts the rows in the order of a walk of the trie, so each shares most of its stack with the one
// before. A large file is then quicker to compress and to read. Any other keeps its own order.
static bool sort_rows(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    uint32_t rows = table_count(&profile->rows), stacks = table_count(&profile->stacks);
    uint32_t *order = vec_append(&encoder->order, NULL, rows);
    uint32_t *places = calloc((size_t)stacks + 1, sizeof *places);
    if (!order || !places) {
        free(places);
        return false;
    }

    // First how many rows are at or under each stack, and then where the next of those goes.
    for (uint32_t id = 1; id <= rows; id++) places[row_at(profile, id)->stack]++;
    for (uint32_t id = stacks; id > 0; id--)
        places[profile_stack_at(profile, id)->parent] += places[id];
    places[0] = 0;
    for (uint32_t id = 1; id <= stacks; id++) {
        uint32_t *next = &places[profile_stack_at(profile, id)->parent], count = places[id];
        places[id] = *next;
        *next += count;
    }
    for (uint32_t id = 1; id <= rows; id++) order[places[row_at(profile, id)->stack]++] = id;
    free(places);
    return true;
}

static int compare_events(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->length > b->length) - (a->length < b->length);
}

static bool sort_events(struct encoder *encoder)
{
    const struct vec *timeline = &encoder->profile->timeline;
    if (!vec_append(&encoder->events, timeline->items, timeline->count)) return false;
    qsort(encoder->events.items, timeline->count, sizeof(struct event), compare_events);
    return true;
}

static uint32_t intern_location(struct encoder *encoder, uint32_t outer, uint32_t frame)
{
    uint32_t id = table_intern(&encoder->locations, &(struct location){outer, frame});
    if (id == 0) encoder->failed = true;
    return id;
}

// The location that `*stack` ends in. Moves `*stack` to the one above that.
static uint32_t find_location(struct encoder *encoder, uint32_t *stack)
{
    const struct profile *profile = encoder->profile;
    struct vec *frames = &encoder->inlined;
    bool inlined = true;
    for (frames->count = 0; inlined && *stack != 0;) {
        const struct stack *node = profile_stack_at(profile, *stack);
        inlined = ((const struct frame *)table_at(&profile->frames, node->frame))->inlined;
        *stack = node->parent;
        if (!inlined && frames->count == 0) {
            uint32_t *plain = vec_at(&encoder->plain, node->frame);
            return *plain = intern_location(encoder, 0, node->frame);
        }
        if (!vec_append(frames, &node->frame, 1)) {
            encoder->failed = true;
            return 0;
        }
    }

    uint32_t location = 0;
    while (frames->count > 0)
        location = intern_location(encoder, location, *(uint32_t *)vec_at(frames, --frames->count));
    return location;
}

// Numbers them in the order that the stacks were made, which a reader's frames then have too.
static bool find_locations(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    const uint32_t *plain =
        vec_append(&encoder->plain, NULL, (size_t)table_count(&profile->frames) + 1);
    if (!plain) return false;

    for (uint32_t id = 1; id <= table_count(&profile->stacks) && !encoder->failed; id++)
        if (!plain[profile_stack_at(profile, id)->frame]) find_location(encoder, &(uint32_t){id});
    return !encoder->failed;
}

static void fill_stack(struct encoder *encoder, Pprof__Sample *sample, uint32_t leaf)
{
    const uint32_t *plain = vec_at(&encoder->plain, 0);
    struct vec *ids = &encoder->ids;
    size_t count = 0;
    for (uint32_t stack = leaf; stack != 0; count++) {
        if (count == ids->capacity && !scratch(encoder, ids, count + 1)) return;

        const struct stack *node = profile_stack_at(encoder->profile, stack);
        uint32_t location = plain[node->frame], above = stack;
        if (!location) location = find_location(encoder, &above);
        ((uint64_t *)(void *)ids->items)[count] = location;
        stack = above == stack ? node->parent : above;
    }
    sample->n_location_ids = count;
    sample->location_ids = (void *)ids->items;
}

static void fill_labels(struct encoder *encoder, Pprof__Sample *sample, uint32_t set)
{
    size_t count;
    const struct label *labels = profile_labels_at(encoder->profile, set, &count);
    Pprof__Label *messages = scratch(encoder, &encoder->children, count);
    sample->labels = scratch(encoder, &encoder->pointers, count);
    if (!messages || !sample->labels) return;

    for (size_t index = 0; index < count; index++) {
        Pprof__Label *message = sample->labels[sample->n_labels++] = &messages[index];
        pprof__label__init(message);
        message->key = labels[index].key;
        message->text = labels[index].text;
        message->number = labels[index].number;
        message->unit = (int64_t)labels[index].unit;
    }
}

static void fill_breakdown(struct encoder *encoder, Pprof__Breakdown *breakdown, uint32_t row)
{
    const struct event *events = vec_at(&encoder->events, 0);
    uint32_t first = 0, count = 0;
    for (uint32_t end = encoder->events.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (events[middle].row < row)
            first = middle + 1;
        else
            end = middle;
    }
    while (first + count < encoder->events.count && events[first + count].row == row) count++;

    breakdown->gaps = scratch(encoder, &encoder->gaps, count);
    breakdown->lengths = scratch(encoder, &encoder->lengths, count);
    if (encoder->failed) return;

    uint64_t end = 0;
    for (uint32_t index = 0; index < count; index++) {
        struct event event = events[first + index];
        breakdown->gaps[index] = (int64_t)((uint64_t)event.start - end);
        breakdown->lengths[index] = event.length;
        end = (uint64_t)event.start + event.length;
    }
    breakdown->n_gaps = breakdown->n_lengths = count;
}

static void fill_variances(struct encoder *encoder, Pprof__Sample *sample, uint32_t row)
{
    sample->variances = scratch(encoder, &encoder->variances, sample->n_values);
    for (uint32_t column = 0; sample->variances && column < sample->n_values; column++) {
        sample->variances[column] = profile_variance(encoder->profile, row, column);
        if (sample->variances[column] > 0) sample->n_variances = sample->n_values;
    }
}

static void write_sample(struct encoder *encoder, uint32_t id)
{
    struct row *row = table_at(&encoder->profile->rows, id);
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    Pprof__Breakdown breakdown = PPROF__BREAKDOWN__INIT;
    sample.n_values = encoder->profile->columns.count;
    sample.values = row->values;
    fill_stack(encoder, &sample, row->stack);
    fill_labels(encoder, &sample, row->labels);
    fill_breakdown(encoder, &breakdown, id);
    if (breakdown.n_gaps > 0) sample.breakdown = &breakdown;
    if (encoder->profile->variances.count > 0) fill_variances(encoder, &sample, id);
    if (encoder->failed) return;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_samples = 1;
    part.samples = &(Pprof__Sample *){&sample};
    emit(encoder, &part);
}

static void write_mapping(struct encoder *encoder, uint32_t id, struct mapping mapping, bool named)
{
    Pprof__Mapping message = PPROF__MAPPING__INIT;
    message.id = id;
    message.start = mapping.start;
    message.limit = mapping.limit;
    message.file_offset = mapping.file_offset;
    message.file = mapping.file;
    message.build_id = mapping.build_id;
    message.has_functions = message.has_files = message.has_lines = named;
    message.has_inlined_frames = named;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_mappings = 1;
    part.mappings = &(Pprof__Mapping *){&message};
    emit(encoder, &part);
}

// The stand-in is mapping 1, and the profile's own follow. One that holds a bare address is left
// for pprof to symbolise.
static void write_mappings(struct encoder *encoder)
{
    const struct profile *profile = encoder->profile;
    uint32_t count = table_count(&profile->mappings);
    uint64_t *unnamed = scratch(encoder, &encoder->ids, count + 1);
    if (!unnamed) return;
    memset(unnamed, 0, (count + 1) * sizeof *unnamed);
    for (uint32_t id = 1; id <= table_count(&profile->frames); id++) {
        const struct frame *frame = table_at(&profile->frames, id);
        if (frame->function == 0) unnamed[frame->mapping]++;
    }

    uint32_t ruby = (uint32_t)extra_cstring(encoder, PPROF_RUBY_MAPPING);
    write_mapping(encoder, 1, (struct mapping){.file = ruby}, true);
    for (uint32_t id = 1; id <= count; id++)
        write_mapping(encoder, id + 1, *(struct mapping *)table_at(&profile->mappings, id),
                      unnamed[id] == 0);
}

static const struct location *location_at(const struct encoder *encoder, uint32_t id)
{
    return table_at(&encoder->locations, id);
}

static void write_location(struct encoder *encoder, uint32_t id)
{
    size_t depth = 0;
    for (uint32_t at = id; at != 0; at = location_at(encoder, at)->outer) depth++;
    Pprof__Location message = PPROF__LOCATION__INIT;
    Pprof__Line *lines = scratch(encoder, &encoder->children, depth);
    message.lines = scratch(encoder, &encoder->pointers, depth);
    if (!lines || !message.lines) return;

    message.id = id;
    for (uint32_t at = id; at != 0; at = location_at(encoder, at)->outer) {
        const struct frame *frame =
            table_at(&encoder->profile->frames, location_at(encoder, at)->frame);
        message.mapping_id = frame->mapping + 1;
        message.address = frame->address;
        if (frame->function == 0) continue;

        Pprof__Line *line = message.lines[message.n_lines] = &lines[message.n_lines];
        pprof__line__init(line);
        line->function_id = frame->function;
        line->line = frame->line;
        message.n_lines++;
    }

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_locations = 1;
    part.locations = &(Pprof__Location *){&message};
    emit(encoder, &part);
}

// With no system name pprof demangles nothing, which would turn `<main>` into an empty string.
static void write_function(struct encoder *encoder, uint32_t id)
{
    const struct function *function = table_at(&encoder->profile->functions, id);
    Pprof__Function message = PPROF__FUNCTION__INIT;
    message.id = id;
    message.name = function->name;
    message.file = function->file;
    message.start_line = function->start_line;

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_functions = 1;
    part.functions = &(Pprof__Function *){&message};
    emit(encoder, &part);
}

static void write_strings(struct encoder *encoder, const struct blobs *strings, uint32_t first)
{
    for (uint32_t id = first; id <= blobs_count(strings); id++) {
        struct blob text = blobs_at(strings, id);
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_strings = 1;
        part.strings = &(ProtobufCBinaryData){text.length, (uint8_t *)text.bytes};
        emit(encoder, &part);
    }
}

static void write_profile(struct encoder *encoder, const struct blobs *notes)
{
    const struct profile *profile = encoder->profile;
    write_header(encoder, notes);
    const uint32_t *order = (const uint32_t *)(void *)encoder->order.items;
    for (uint32_t index = 0; index < table_count(&profile->rows); index++)
        write_sample(encoder, order ? order[index] : index + 1);
    write_mappings(encoder);
    for (uint32_t id = 1; id <= table_count(&encoder->locations); id++) write_location(encoder, id);
    for (uint32_t id = 1; id <= table_count(&profile->functions); id++) write_function(encoder, id);
    write_strings(encoder, &profile->strings, 0);
    write_strings(encoder, &encoder->extra_strings, 1);
}

bool pprof_encode(const struct profile *profile, const struct blobs *notes, struct vec *out)
{
    if (profile->failed) return false;

    _Static_assert(sizeof(Pprof__Label) >= sizeof(Pprof__Line), "children holds either");
    struct encoder encoder = {.profile = profile};
    const struct {
        struct vec *vec;
        size_t item_size;
    } vecs[] = {
        {&encoder.plain, sizeof(uint32_t)},   {&encoder.order, sizeof(uint32_t)},
        {&encoder.inlined, sizeof(uint32_t)}, {&encoder.events, sizeof(struct event)},
        {&encoder.ids, sizeof(uint64_t)},     {&encoder.children, sizeof(Pprof__Label)},
        {&encoder.pointers, sizeof(void *)},  {&encoder.gaps, sizeof(int64_t)},
        {&encoder.lengths, sizeof(uint32_t)}, {&encoder.variances, sizeof(float)},
    };
    enum { VEC_COUNT = sizeof vecs / sizeof *vecs };
    for (size_t index = 0; index < VEC_COUNT; index++)
        vec_init(vecs[index].vec, vecs[index].item_size, heap_allocator);
    blobs_init(&encoder.extra_strings);
    table_init(&encoder.locations, sizeof(struct location), sizeof(struct location),
               heap_allocator);
    bool large = table_count(&profile->rows) > MANY_ROWS;
    gzip_open(&encoder.writer, out, large);

    bool ready =
        find_locations(&encoder) && (!large || sort_rows(&encoder)) && sort_events(&encoder);
    if (ready) write_profile(&encoder, notes);

    bool written = gzip_close(&encoder.writer);
    table_free(&encoder.locations);
    blobs_free(&encoder.extra_strings);
    for (size_t index = 0; index < VEC_COUNT; index++) vec_free(vecs[index].vec);
    return ready && written && !encoder.failed;
}
