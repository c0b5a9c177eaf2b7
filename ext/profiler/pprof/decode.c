// Fields may come in any order, so the file is walked once for each layer of references.
#include "pprof/decode.h"

#include <string.h>

#include "core/utf8.h"
#include "pprof/encode.h"
#include "pprof/fields.h"

enum { SAMPLES = 2, LOCATIONS = 4, STRINGS = 6 };

// These bound the work that a small file can ask for. The messages below and the docs repeat them.
enum { MAX_COLUMNS = 256, MAX_LABELS = 256, MAX_DEPTH = 1 << 18, MAX_FRAMES = 1 << 28 };

// What one message takes of the budget.
enum { MESSAGE_COST = 32 };

// What an id in the file stands for: an id in the profile, or for a location a run in `frames`.
struct entry {
    uint64_t file_id;
    uint32_t value;
    uint32_t count;
};

// One location of the last sample. The next sample often starts with the same ones.
struct level {
    uint64_t location;
    uint32_t stack;
    uint32_t depth;
};

struct decoder {
    struct profile *profile;
    struct table mappings, functions, locations;
    struct vec strings; // the profile's id for each index
    struct vec frames;  // of every location, caller first
    struct vec levels;
    struct vec text;
    uint64_t frame_count;
    uint64_t budget, spent;
    bool has_ticks;
    const char *error;
};

static const char no_memory[] = "there is not enough memory to read it";
const char pprof_over_budget[] = "it is over its budget";

static bool fail(struct decoder *decoder, const char *error)
{
    if (!decoder->error) decoder->error = error;
    return false;
}

// Ends each record, which held `parts` further messages. False when reading must stop.
static bool finish_record(struct decoder *decoder, size_t parts)
{
    if (decoder->profile->failed) return fail(decoder, no_memory);

    decoder->spent += (1 + parts) * MESSAGE_COST;
    if (decoder->spent + profile_bytes(decoder->profile) > decoder->budget)
        return fail(decoder, pprof_over_budget);
    return !decoder->error;
}

static bool append(struct decoder *decoder, struct vec *vec, const void *item)
{
    return vec_append(vec, item, 1) || fail(decoder, no_memory);
}

static uint32_t string(struct decoder *decoder, int64_t index)
{
    if (index >= 0 && index < decoder->strings.count)
        return *(uint32_t *)vec_at(&decoder->strings, index);
    return fail(decoder, "it refers to a string that it does not hold");
}

// For a string that every reader of the profile goes through once for each use.
static uint32_t charged_string(struct decoder *decoder, int64_t index)
{
    uint32_t id = string(decoder, index);
    decoder->spent += blobs_at(&decoder->profile->strings, id).length;
    return id;
}

static bool string_is(const struct decoder *decoder, uint32_t id, const char *text)
{
    struct blob known = blobs_at(&decoder->profile->strings, id);
    return known.length == strlen(text) && memcmp(known.bytes, text, known.length) == 0;
}

static void define(struct decoder *decoder, struct table *table, struct entry entry)
{
    if (entry.file_id == 0 || table_find(table, &entry)) {
        fail(decoder, "it has an id that is zero or used twice");
        return;
    }
    uint32_t id = table_intern(table, &entry);
    if (id)
        *(struct entry *)table_at(table, id) = entry;
    else
        fail(decoder, no_memory);
}

static inline const struct entry *find(const struct table *table, uint64_t file_id)
{
    // Most files number their entries in order from 1.
    const struct entry *entries = (const struct entry *)(const void *)table->items.items;
    if (file_id - 1 < table_count(table) && entries[file_id - 1].file_id == file_id)
        return &entries[file_id - 1];

    uint32_t id = table_find(table, &file_id);
    return id ? table_at(table, id) : NULL;
}

static bool read_string(void *context, const Pprof__Profile *part)
{
    struct decoder *decoder = context;
    ProtobufCBinaryData bytes = part->strings[0];
    if (decoder->strings.count == 0 && bytes.len > 0)
        return fail(decoder, "its first string is not empty");

    // It is held twice on its way into the profile, and scrubbing can make three bytes of one.
    if (bytes.len * 6 > decoder->budget) return fail(decoder, pprof_over_budget);

    decoder->text.count = 0;
    if (!utf8_scrub(bytes.data, bytes.len, &decoder->text)) return fail(decoder, no_memory);
    uint32_t id = profile_string(decoder->profile, decoder->text.items, decoder->text.count);
    return append(decoder, &decoder->strings, &id) && finish_record(decoder, 0);
}

static struct value_type value_type(struct decoder *decoder, const Pprof__ValueType *type)
{
    return (struct value_type){string(decoder, type->name), string(decoder, type->unit)};
}

static void read_mapping(struct decoder *decoder, const Pprof__Mapping *message)
{
    struct mapping mapping = {message->start, message->limit, message->file_offset,
                              string(decoder, message->file), string(decoder, message->build_id)};
    bool stand_in = mapping.limit == 0 &&
                    (mapping.file == 0 || string_is(decoder, mapping.file, PPROF_RUBY_MAPPING));
    uint32_t id = stand_in ? 0 : profile_mapping(decoder->profile, mapping);
    define(decoder, &decoder->mappings, (struct entry){message->id, id, 0});
}

static void read_function(struct decoder *decoder, const Pprof__Function *message)
{
    uint32_t name = charged_string(decoder, message->name);
    uint32_t system_name = charged_string(decoder, message->system_name);
    uint32_t file = charged_string(decoder, message->file);
    if (!name) name = system_name;
    // Datadog gives a frame such as "Garbage Collection" no name, and those words as its file.
    struct function function = {name ? name : file, name ? file : 0, message->start_line};
    uint32_t id = profile_function(decoder->profile, function);
    define(decoder, &decoder->functions, (struct entry){message->id, id, 0});
}

static bool read_header(void *context, const Pprof__Profile *part)
{
    struct decoder *decoder = context;
    struct profile *profile = decoder->profile;
    if (part->n_sample_types && profile->columns.count == MAX_COLUMNS)
        return fail(decoder, "it has more than the limit of 256 sample types");
    if (part->time_nanos && profile->time_nanos)
        return fail(decoder, "it is several profiles joined end to end; merge them instead");

    if (part->n_sample_types) profile_add_column(profile, value_type(decoder, *part->sample_types));
    if (part->n_mappings) read_mapping(decoder, *part->mappings);
    if (part->n_functions) read_function(decoder, *part->functions);
    if (part->period_type) profile->period_type = value_type(decoder, part->period_type);
    if (part->period) profile->period = part->period;
    if (part->time_nanos) profile->time_nanos = part->time_nanos;
    if (part->duration_nanos) profile->duration_nanos = part->duration_nanos;
    if (part->default_sample_type)
        profile->default_type = string(decoder, part->default_sample_type);
    if (part->tick_unit)
        decoder->has_ticks = string_is(decoder, string(decoder, part->tick_unit), PPROF_TICK_UNIT);
    for (size_t index = 0; index < part->n_comments; index++)
        profile_add_comment(profile, charged_string(decoder, part->comments[index]));
    return finish_record(decoder, part->n_comments);
}

static bool read_location(void *context, const Pprof__Profile *part)
{
    struct decoder *decoder = context;
    const Pprof__Location *message = *part->locations;
    const struct entry *mapping = find(&decoder->mappings, message->mapping_id);
    struct frame frame = {.mapping = mapping ? mapping->value : 0, .address = message->address};
    struct entry entry = {message->id, decoder->frames.count, 0};

    do {
        if (message->n_lines > 0) {
            const Pprof__Line *line = message->lines[message->n_lines - 1 - entry.count];
            const struct entry *function = find(&decoder->functions, line->function_id);
            if (!function) return fail(decoder, "it refers to a function that it does not hold");
            frame.function = function->value;
            frame.line = line->line > 0 && line->line <= UINT32_MAX ? (uint32_t)line->line : 0;
            frame.inlined = entry.count > 0;
        }
        append(decoder, &decoder->frames, &(uint32_t){profile_frame(decoder->profile, frame)});
    } while (++entry.count < message->n_lines);

    define(decoder, &decoder->locations, entry);
    return finish_record(decoder, message->n_lines);
}

static inline bool descend(struct decoder *decoder, struct level *level)
{
    const struct entry *location = find(&decoder->locations, level->location);
    if (!location) return fail(decoder, "it refers to a location that it does not hold");
    if (location->count > MAX_DEPTH - level->depth)
        return fail(decoder, "it has a stack deeper than the limit of 262,144 frames");

    const uint32_t *frames = (const uint32_t *)(void *)decoder->frames.items + location->value;
    for (uint32_t index = 0; index < location->count; index++)
        level->stack = profile_stack(decoder->profile, level->stack, frames[index]);
    level->depth += location->count;
    return true;
}

static uint32_t read_stack(struct decoder *decoder, const Pprof__Sample *sample)
{
    // Each location has a frame, so one past MAX_DEPTH fails before it is stored.
    size_t count = sample->n_location_ids;
    if (!vec_reserve(&decoder->levels, count < MAX_DEPTH ? count : MAX_DEPTH))
        return fail(decoder, no_memory);

    struct level *last = (struct level *)(void *)decoder->levels.items;
    struct level level = {0};
    uint32_t shared = 0;
    while (shared < count && shared < decoder->levels.count &&
           last[shared].location == sample->location_ids[count - 1 - shared])
        level = last[shared++];

    decoder->levels.count = shared;
    for (size_t index = shared; index < count; index++) {
        level.location = sample->location_ids[count - 1 - index];
        if (!descend(decoder, &level)) return 0;
        last[index] = level;
    }
    decoder->levels.count = (uint32_t)count;
    decoder->frame_count += level.depth;
    if (decoder->frame_count > MAX_FRAMES)
        fail(decoder, "its stacks hold more than the limit of 268 million frames");
    return level.stack;
}

static uint32_t read_labels(struct decoder *decoder, const Pprof__Sample *sample)
{
    if (sample->n_labels > MAX_LABELS)
        return fail(decoder, "it has a sample with more than the limit of 256 labels");

    struct label labels[MAX_LABELS];
    size_t count = 0;
    for (size_t index = 0; index < sample->n_labels; index++) {
        const Pprof__Label *message = sample->labels[index];
        struct label label = {string(decoder, message->key), string(decoder, message->text), 0, 0};
        if (label.text == 0) {
            label.number = message->number;
            label.unit = string(decoder, message->unit);
        }
        if (label.text || label.number || label.unit) labels[count++] = label;
    }
    return profile_label_set(decoder->profile, labels, count);
}

static void read_events(struct decoder *decoder, const Pprof__Breakdown *breakdown, uint32_t row)
{
    if (breakdown->n_gaps != breakdown->n_lengths) {
        fail(decoder, "its timeline is damaged");
        return;
    }
    uint64_t end = 0;
    for (size_t index = 0; index < breakdown->n_gaps; index++) {
        uint64_t start = end + (uint64_t)breakdown->gaps[index];
        profile_add_event(decoder->profile,
                          (struct event){(int64_t)start, breakdown->lengths[index], row});
        end = start + breakdown->lengths[index];
    }
}

static bool read_sample(void *context, const Pprof__Profile *part)
{
    struct decoder *decoder = context;
    const Pprof__Sample *sample = *part->samples;
    if (sample->n_values == 0 || sample->n_values != decoder->profile->columns.count)
        return fail(decoder, "it has a sample whose values do not match its sample types");

    uint32_t stack = read_stack(decoder, sample);
    uint32_t labels = read_labels(decoder, sample);
    uint32_t row = profile_add(decoder->profile, stack, labels, sample->values);
    if (sample->breakdown && decoder->has_ticks) read_events(decoder, sample->breakdown, row);
    if (sample->n_variances == sample->n_values)
        for (uint32_t column = 0; column < sample->n_values; column++)
            profile_add_variance(decoder->profile, row, column, sample->variances[column]);
    return finish_record(decoder, sample->n_labels);
}

static bool walk(struct decoder *decoder, struct blob file, uint64_t wanted, field_visitor visit)
{
    switch (fields_each((const uint8_t *)file.bytes, file.length, wanted, visit, decoder)) {
    case FIELDS_DONE:
        return true;
    case FIELDS_TRUNCATED:
        return fail(decoder, "it is truncated, or not a pprof profile");
    case FIELDS_TOO_BIG:
        return fail(decoder, "it has one record that is too large to read");
    case FIELDS_NO_MEMORY:
        return fail(decoder, no_memory);
    default:
        return fail(decoder, "it is not a pprof profile");
    }
}

static bool read_file(struct decoder *decoder, struct blob file)
{
    uint64_t header = ~(field_bit(STRINGS) | field_bit(LOCATIONS) | field_bit(SAMPLES));
    if (!walk(decoder, file, field_bit(STRINGS), read_string)) return false;
    if (decoder->strings.count == 0)
        return fail(decoder, "it is truncated, or not a pprof profile: it has no strings");

    return walk(decoder, file, header, read_header) &&
           walk(decoder, file, field_bit(LOCATIONS), read_location) &&
           walk(decoder, file, field_bit(SAMPLES), read_sample);
}

const char *pprof_decode(struct profile *profile, const uint8_t *bytes, size_t length,
                         size_t budget)
{
    struct decoder decoder = {.profile = profile, .budget = budget};
    table_init(&decoder.mappings, sizeof(uint64_t), sizeof(struct entry), heap_allocator);
    decoder.functions = decoder.locations = decoder.mappings;
    vec_init(&decoder.strings, sizeof(uint32_t), heap_allocator);
    vec_init(&decoder.frames, sizeof(uint32_t), heap_allocator);
    vec_init(&decoder.levels, sizeof(struct level), heap_allocator);
    vec_init(&decoder.text, 1, heap_allocator);

    read_file(&decoder, (struct blob){(const char *)bytes, length});

    table_free(&decoder.mappings);
    table_free(&decoder.functions);
    table_free(&decoder.locations);
    vec_free(&decoder.strings);
    vec_free(&decoder.frames);
    vec_free(&decoder.levels);
    vec_free(&decoder.text);
    return decoder.error;
}
