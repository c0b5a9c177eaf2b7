#include "core/profile.h"

#include <float.h>
#include <string.h>

enum { ROW_KEY_SIZE = sizeof(struct row) };

static void init_keys(struct table *table, size_t size)
{
    table_init(table, size, size, heap_allocator);
}

void profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
    blobs_init(&profile->strings);
    blobs_init(&profile->label_sets);
    init_keys(&profile->mappings, sizeof(struct mapping));
    init_keys(&profile->functions, sizeof(struct function));
    init_keys(&profile->frames, sizeof(struct frame));
    table_init_trie(&profile->stacks, sizeof(struct stack), heap_allocator);
    init_keys(&profile->rows, ROW_KEY_SIZE);
    vec_init(&profile->columns, sizeof(struct value_type), heap_allocator);
    vec_init(&profile->timeline, sizeof(struct event), heap_allocator);
    vec_init(&profile->comments, sizeof(uint32_t), heap_allocator);
    vec_init(&profile->variances, sizeof(float), heap_allocator);
}

void profile_free(struct profile *profile)
{
    blobs_free(&profile->strings);
    blobs_free(&profile->label_sets);
    table_free(&profile->mappings);
    table_free(&profile->functions);
    table_free(&profile->frames);
    table_free(&profile->stacks);
    table_free(&profile->rows);
    vec_free(&profile->columns);
    vec_free(&profile->timeline);
    vec_free(&profile->comments);
    vec_free(&profile->variances);
}

size_t profile_bytes(const struct profile *profile)
{
    return blobs_bytes(&profile->strings) + blobs_bytes(&profile->label_sets) +
           table_bytes(&profile->mappings) + table_bytes(&profile->functions) +
           table_bytes(&profile->frames) + table_bytes(&profile->stacks) +
           table_bytes(&profile->rows) + vec_bytes(&profile->columns) +
           vec_bytes(&profile->timeline) + vec_bytes(&profile->comments) +
           vec_bytes(&profile->variances);
}

static uint32_t intern(struct profile *profile, struct table *table, const void *key)
{
    uint32_t id = table_intern(table, key);
    if (id == 0) profile->failed = true;
    return id;
}

static uint32_t intern_blob(struct profile *profile, struct blobs *blobs, const void *bytes,
                            size_t length)
{
    uint32_t id;
    if (!blobs_intern(blobs, bytes, length, &id)) profile->failed = true;
    return id;
}

static void append(struct profile *profile, struct vec *vec, const void *item)
{
    if (!vec_append(vec, item, 1)) profile->failed = true;
}

uint32_t profile_string(struct profile *profile, const char *bytes, size_t length)
{
    return intern_blob(profile, &profile->strings, bytes, length);
}

uint32_t profile_cstring(struct profile *profile, const char *text)
{
    return profile_string(profile, text, strlen(text));
}

void profile_add_column(struct profile *profile, struct value_type type)
{
    append(profile, &profile->columns, &type);
    table_init(&profile->rows, ROW_KEY_SIZE,
               ROW_KEY_SIZE + profile->columns.count * sizeof(int64_t), heap_allocator);
}

void profile_add_comment(struct profile *profile, uint32_t text)
{
    append(profile, &profile->comments, &text);
}

uint32_t profile_mapping(struct profile *profile, struct mapping mapping)
{
    return intern(profile, &profile->mappings, &mapping);
}

uint32_t profile_function(struct profile *profile, struct function function)
{
    return intern(profile, &profile->functions, &function);
}

uint32_t profile_frame(struct profile *profile, struct frame frame)
{
    return intern(profile, &profile->frames, &frame);
}

uint32_t profile_find_stack(struct profile *profile, uint32_t parent, uint32_t frame)
{
    return intern(profile, &profile->stacks, &(struct stack){parent, frame});
}

uint32_t profile_label_set(struct profile *profile, struct label *labels, size_t count)
{
    // An insertion sort, since sets are small and it is stable.
    for (size_t sorted = 1; sorted < count; sorted++) {
        struct label label = labels[sorted];
        size_t at = sorted;
        for (; at > 0 && labels[at - 1].key > label.key; at--) labels[at] = labels[at - 1];
        labels[at] = label;
    }
    return intern_blob(profile, &profile->label_sets, labels, count * sizeof *labels);
}

uint32_t profile_add(struct profile *profile, uint32_t stack, uint32_t labels,
                     const int64_t *values)
{
    uint32_t key[] = {stack, labels};
    uint32_t id = intern(profile, &profile->rows, key);
    if (id == 0) return 0;

    struct row *row = table_at(&profile->rows, id);
    // Values can come from a file: wrap rather than overflow.
    for (uint32_t column = 0; column < profile->columns.count; column++)
        row->values[column] = (int64_t)((uint64_t)row->values[column] + (uint64_t)values[column]);
    return id;
}

void profile_add_event(struct profile *profile, struct event event)
{
    append(profile, &profile->timeline, &event);
}

static size_t variance_index(const struct profile *profile, uint32_t row, uint32_t column)
{
    return (size_t)(row - 1) * profile->columns.count + column;
}

// It can come from a file: what is negative or no number is left out, and the sum stays finite.
void profile_add_variance(struct profile *profile, uint32_t row, uint32_t column, double variance)
{
    if (row == 0 || !(variance > 0)) return;

    struct vec *all = &profile->variances;
    size_t index = variance_index(profile, row, column);
    if (index >= all->count && !vec_append(all, NULL, index + 1 - all->count)) {
        profile->failed = true;
        return;
    }
    float *sum = vec_at(all, index);
    *sum = *sum + variance < FLT_MAX ? (float)(*sum + variance) : FLT_MAX;
}

float profile_variance(const struct profile *profile, uint32_t row, uint32_t column)
{
    size_t index = variance_index(profile, row, column);
    return index < profile->variances.count ? *(float *)vec_at(&profile->variances, index) : 0;
}

const struct label *profile_labels_at(const struct profile *profile, uint32_t id, size_t *count)
{
    struct blob set = blobs_at(&profile->label_sets, id);
    *count = set.length / sizeof(struct label);
    return (const struct label *)(const void *)set.bytes;
}
