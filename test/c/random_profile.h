// Random profiles, and a digest of what one means that does not depend on its ids.
#ifndef PROFILER_TEST_RANDOM_PROFILE_H
#define PROFILER_TEST_RANDOM_PROFILE_H

#include "check.h"
#include "core/profile.h"

enum { COLUMNS = 2 };

static inline uint32_t random_string(struct profile *profile)
{
    char text[] = {(char)('a' + random_below(6)), '\0', (char)('a' + random_below(2))};
    return profile_string(profile, text, 1 + random_below(3));
}

// A frame that is inlined shares its caller's mapping and address, as in any pprof file.
static inline uint32_t random_stack(struct profile *profile)
{
    uint32_t stack = 0;
    struct frame frame = {0};
    for (uint32_t depth = random_below(12); depth > 0; depth--) {
        frame.inlined = frame.function && random_below(4) == 0;
        if (!frame.inlined) {
            struct mapping mapping = {4096, UINT64_MAX, 1, random_string(profile), 0};
            frame.mapping = random_below(5) == 0 ? profile_mapping(profile, mapping) : 0;
            frame.address = frame.mapping ? UINT64_MAX - random_below(3) : 0;
        }
        struct function function = {random_string(profile), random_string(profile), -1};
        bool named = frame.inlined || !frame.mapping || random_below(2);
        frame.function = named ? profile_function(profile, function) : 0;
        frame.line = named ? random_below(2) * UINT32_MAX : 0;
        stack = profile_stack(profile, stack, profile_frame(profile, frame));
    }
    return stack;
}

static inline uint32_t random_labels(struct profile *profile)
{
    struct label labels[3];
    uint32_t count = random_below(4);
    for (uint32_t index = 0; index < count; index++) {
        labels[index] = (struct label){random_string(profile), random_string(profile), 0, 0};
        if (random_below(3) == 0)
            labels[index] = (struct label){labels[index].key, 0, INT64_MIN, labels[index].text};
    }
    return profile_label_set(profile, labels, count);
}

static inline void empty_profile(struct profile *profile)
{
    profile_init(profile);
    for (int column = 0; column < COLUMNS; column++)
        profile_add_column(profile, (struct value_type){profile_cstring(profile, "type"), 0});
}

static inline void random_profile(struct profile *profile, uint32_t rows)
{
    empty_profile(profile);
    while (rows-- > 0) {
        int64_t values[COLUMNS] = {1 + random_below(1000), INT64_MAX - random_below(2)};
        uint32_t row = profile_add(profile, random_stack(profile), random_labels(profile), values);
        for (uint32_t events = random_below(3); events > 0; events--)
            profile_add_event(profile, (struct event){(int64_t)random_below(UINT32_MAX) - 1000,
                                                      random_below(UINT32_MAX), row});
    }
    CHECK(!profile->failed);
}

static inline uint64_t mix_string(uint64_t hash, const struct profile *profile, uint64_t id)
{
    struct blob text = blobs_at(&profile->strings, (uint32_t)id);
    return hash_bytes(hash + 1, text.bytes, text.length);
}

static inline uint64_t mix_frame(uint64_t hash, const struct profile *profile, uint32_t id)
{
    const struct frame *frame = table_at(&profile->frames, id);
    hash = hash_mix(hash_mix(hash_mix(hash + 1, frame->line), frame->inlined), frame->address);
    if (frame->function) {
        const struct function *function = table_at(&profile->functions, frame->function);
        hash = mix_string(mix_string(hash, profile, function->name), profile, function->file);
        hash = hash_mix(hash, (uint64_t)function->start_line);
    }
    if (frame->mapping) {
        const struct mapping *mapping = table_at(&profile->mappings, frame->mapping);
        hash = hash_bytes(mix_string(hash, profile, mapping->file), mapping, 3 * sizeof(uint64_t));
    }
    return hash;
}

static inline uint64_t row_digest(const struct profile *profile, uint32_t id)
{
    const struct row *row = table_at(&profile->rows, id);
    uint64_t hash = 1;
    for (uint32_t stack = row->stack; stack != 0;) {
        const struct stack *node = table_at(&profile->stacks, stack);
        hash = mix_frame(hash, profile, node->frame);
        stack = node->parent;
    }
    size_t count;
    const struct label *labels = profile_labels_at(profile, row->labels, &count);
    while (count-- > 0) {
        struct label label = labels[count];
        uint64_t part = mix_string((uint64_t)label.number, profile, label.key);
        hash += mix_string(mix_string(part, profile, label.text), profile, label.unit);
    }
    return hash;
}

// Linear, so the digest of two profiles merged is the sum of theirs.
static inline uint64_t digest(const struct profile *profile)
{
    uint64_t sum = 0;
    for (uint32_t id = 1; id <= table_count(&profile->rows); id++)
        for (uint32_t column = 0; column < profile->columns.count; column++)
            sum += hash_mix(row_digest(profile, id), column) *
                   (uint64_t)((struct row *)table_at(&profile->rows, id))->values[column];
    for (uint32_t index = 0; index < profile->timeline.count; index++) {
        const struct event *event = vec_at(&profile->timeline, index);
        uint64_t start = (uint64_t)event->start + (uint64_t)(profile->time_nanos / 1000);
        sum += hash_mix(hash_mix(row_digest(profile, event->row), start), event->length);
    }
    return sum;
}

#endif
