#include "storage/sample_table.h"

#include "os/clock.h"

enum { ENTRY_KEY_SIZE = 2 * sizeof(uint32_t), ENTRY_COST = sizeof(struct entry) + 16 };

void book_init(struct book *book, allocator allocate, uint64_t now)
{
    *book = (struct book){.started_at = now};
    table_init(&book->entries, ENTRY_KEY_SIZE, sizeof(struct entry), allocate);
    vec_init(&book->timeline, sizeof(struct stretch), allocate);
    vec_init(&book->objects, sizeof(struct live_object), allocate);
}

void book_free(struct book *book)
{
    table_free(&book->entries);
    vec_free(&book->timeline);
    vec_free(&book->objects);
}

void book_turn_page(struct book *book, uint64_t now)
{
    struct vec objects = book->objects;
    book->objects.items = NULL;
    book_free(book);
    book_init(book, objects.allocate, now);
    book->objects = objects;
}

static size_t timeline_used(const struct book *book)
{
    return book->timeline.count * sizeof(struct stretch);
}

size_t book_used(const struct book *book)
{
    return book->store_used + (size_t)table_count(&book->entries) * ENTRY_COST +
           timeline_used(book) + (size_t)book->objects.count * LIVE_OBJECT_COST;
}

uint32_t book_add(struct book *book, uint32_t stack, uint32_t context, const uint64_t *values,
                  bool may_grow)
{
    if (stack == NO_ROOM || context == NO_ROOM) return 0;

    uint32_t key[] = {stack, context};
    uint32_t id = may_grow ? table_intern(&book->entries, key) : table_find(&book->entries, key);
    if (id == 0) return 0;

    struct entry *entry = table_at(&book->entries, id);
    for (int measure = 0; measure < MEASURES; measure++) entry->values[measure] += values[measure];
    return id;
}

bool book_add_stretch(struct book *book, uint32_t entry, uint64_t start, uint64_t length,
                      size_t room)
{
    // Rounding both ends keeps neighbours touching, and the sum true.
    uint64_t left = (start + length) / MICROSECOND - start / MICROSECOND;
    while (left > 0) {
        struct stretch stretch = {start, (uint32_t)least(left, UINT32_MAX), entry};
        if (timeline_used(book) >= room || !vec_append(&book->timeline, &stretch, 1)) return false;
        start += stretch.microseconds * MICROSECOND;
        left -= stretch.microseconds;
    }
    return true;
}

static bool copy_entries(struct book *to, const struct book *from, struct store_copy *copy,
                         uint32_t *new_ids)
{
    for (uint32_t id = 1; id <= table_count(&from->entries); id++) {
        const struct entry *entry = table_at(&from->entries, id);
        new_ids[id] = book_add(to, store_copy_stack(copy, entry->stack),
                               store_copy_context(copy, entry->context), entry->values, true);
        if (new_ids[id] == 0) return false;
    }
    if (from->timeline.count == 0) return true;
    if (!vec_append(&to->timeline, from->timeline.items, from->timeline.count)) return false;

    for (uint32_t index = 0; index < to->timeline.count; index++) {
        struct stretch *stretch = vec_at(&to->timeline, index);
        stretch->entry = new_ids[stretch->entry];
    }
    return true;
}

bool book_copy(struct book *to, const struct book *from, struct store_copy *copy)
{
    struct book counters = *from;
    counters.entries = to->entries;
    counters.timeline = to->timeline;
    counters.objects = to->objects;
    *to = counters;

    size_t used = copy->to->used;
    uint32_t *new_ids = malloc(((size_t)table_count(&from->entries) + 1) * sizeof *new_ids);
    bool copied = new_ids && copy_entries(to, from, copy, new_ids);
    free(new_ids);
    to->store_used = copy->to->used - used;
    return copied;
}

bool book_copy_objects(struct book *to, const struct book *from, struct store_copy *copy)
{
    for (uint32_t index = 0; index < from->objects.count; index++) {
        struct live_object object = *(const struct live_object *)vec_at(&from->objects, index);
        object.stack = store_copy_stack(copy, object.stack);
        object.context = store_copy_context(copy, object.context);
        if (object.stack == NO_ROOM || object.context == NO_ROOM) return false;
        if (!vec_append(&to->objects, &object, 1)) return false;
    }
    return true;
}
