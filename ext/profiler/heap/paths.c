#include "heap/paths.h"

#include <string.h>

#include "core/numbers.h"

// Past any limit, a path goes on after a gap. That for a root keeps one tangle of many classes from
// using up the paths of the rest.
enum { DEEPEST = 128, MOST_PATHS = 1 << 20, MOST_FROM_A_ROOT = 1 << 15 };

struct link {
    uint32_t from;
    uint32_t step;
    uint64_t to;
};

void paths_init(struct paths *paths)
{
    profile_init(&paths->names);
    table_init(&paths->steps, sizeof(struct step), sizeof(struct step), heap_allocator);
    table_init(&paths->links, sizeof(uint64_t), sizeof(struct link), heap_allocator);
    vec_init(&paths->all, sizeof(struct path), heap_allocator);
    uint32_t name = profile_cstring(&paths->names, "...");
    uint32_t file = profile_cstring(&paths->names, "<cfunc>");
    paths->gap = paths_step(paths, (struct step){name, file, .kind = STEP_GAP});
}

void paths_free(struct paths *paths)
{
    profile_free(&paths->names);
    table_free(&paths->steps);
    table_free(&paths->links);
    vec_free(&paths->all);
}

uint32_t paths_step(struct paths *paths, struct step step)
{
    uint32_t id = table_intern(&paths->steps, &step);
    paths->names.failed |= id == 0;
    return id;
}

static uint32_t linked(const struct paths *paths, uint32_t from, uint32_t step)
{
    uint32_t id = table_find(&paths->links, &(struct link){from, step});
    return id ? (uint32_t)((const struct link *)table_at(&paths->links, id))->to : 0;
}

static uint32_t add_link(struct paths *paths, uint32_t from, uint32_t step, uint32_t to)
{
    uint32_t id = to ? table_intern(&paths->links, &(struct link){from, step}) : 0;
    paths->names.failed |= id == 0;
    if (id) ((struct link *)table_at(&paths->links, id))->to = to;
    return id ? to : 0;
}

static uint32_t child(struct paths *paths, uint32_t from, uint32_t step)
{
    uint32_t known = linked(paths, from, step);
    if (known || paths->names.failed) return known;
    uint32_t root = from ? path_at(paths, from)->root : paths->all.count + 1;
    bool added = vec_append(&paths->all, &(struct path){from, step, root}, 1);
    if (added) path_at(paths, root)->branches++;
    return add_link(paths, from, step, added ? paths->all.count : 0);
}

// A list or a tree of one class: the same step again, with nothing between but containers and one
// variable. A container recurs only among containers. Sets `named` if a variable leads to the step.
static uint32_t direct_recursion(const struct paths *paths, uint32_t from, uint32_t step,
                                 bool *named)
{
    bool container = ((const struct step *)table_at(&paths->steps, step))->kind == STEP_CONTAINER;
    for (uint32_t at = from; at; at = path_at(paths, at)->parent) {
        if (path_at(paths, at)->step == step) return at;
        enum step_kind kind = path_last_step(paths, at)->kind;
        if (kind == STEP_CONTAINER) continue;

        bool second = *named;
        *named |= kind == STEP_VARIABLE || kind == STEP_GAP;
        if (kind != STEP_VARIABLE || container || second) break;
    }
    return 0;
}

// A structure of several classes: where to put a gap for a name that keeps coming back. Twice can
// be chance, as in a record's `@attributes`, so that takes a third time, except after a gap.
static uint32_t indirect_recursion(const struct paths *paths, uint32_t from, uint32_t name)
{
    uint32_t first = 0, times = 0;
    bool before_gap = false;
    for (uint32_t at = from; at; at = path_at(paths, at)->parent) {
        const struct step *step = path_last_step(paths, at);
        if (step->name == name && before_gap) return at;
        if (step->name == name) first = at, times++;
        before_gap = step->kind == STEP_GAP;
        if (before_gap && times > 0) return first;
    }
    return times >= 2 ? first : 0;
}

static bool is_full(const struct paths *paths, uint32_t root)
{
    return paths->all.count >= MOST_PATHS || path_at(paths, root)->branches >= MOST_FROM_A_ROOT;
}

// Where to put a gap in a path that is too deep.
static uint32_t overflow(const struct paths *paths, uint32_t from)
{
    uint32_t depth = 0, middle = 0;
    for (uint32_t at = from; at; at = path_at(paths, at)->parent)
        if (++depth == DEEPEST / 2) middle = at;
    return depth >= DEEPEST ? middle : 0;
}

static uint32_t after_gap(struct paths *paths, uint32_t before, uint32_t step, bool variable)
{
    uint32_t gap = child(paths, before, paths->gap);
    return variable || gap == 0 ? gap : child(paths, gap, step);
}

uint32_t paths_extend(struct paths *paths, uint32_t from, uint32_t step_id)
{
    uint32_t known = linked(paths, from, step_id);
    if (known || paths->names.failed) return known;

    struct step step = *(const struct step *)table_at(&paths->steps, step_id);
    bool variable = step.kind == STEP_VARIABLE, named = false;
    uint32_t root = from ? path_at(paths, from)->root : 0;
    if (root && is_full(paths, root)) return after_gap(paths, root, step_id, variable);

    uint32_t again = variable ? 0 : direct_recursion(paths, from, step_id, &named);
    if (again) return add_link(paths, from, step_id, again);

    bool may_recur = variable || (step.kind == STEP_OBJECT && !named);
    uint32_t before_gap = may_recur ? indirect_recursion(paths, from, step.name) : 0;
    if (!before_gap) before_gap = overflow(paths, from);
    if (!before_gap) return child(paths, from, step_id);
    return add_link(paths, from, step_id, after_gap(paths, before_gap, step_id, variable));
}

struct text {
    char *bytes;
    size_t length;
    size_t size;
};

// Cuts between characters.
static void append(struct text *text, const char *bytes, size_t length)
{
    size_t kept = least(length, text->size - text->length);
    while (kept > 0 && kept < length && (bytes[kept] & 0xc0) == 0x80) kept--;
    memcpy(text->bytes + text->length, bytes, kept);
    text->length += kept;
}

static void append_step(struct text *text, const struct paths *paths, const struct step *step)
{
    struct blob name = blobs_at(&paths->names.strings, step->name);
    bool attached = step->kind == STEP_VARIABLE && name.length > 0 && strchr("@.:", name.bytes[0]);
    if (text->length > 0) append(text, " > ", attached ? 1 : 3);
    append(text, name.bytes, name.length);
}

size_t paths_text(const struct paths *paths, uint32_t path, char *bytes, size_t size)
{
    const struct step *steps[DEEPEST + 2]; // from the end
    size_t lengths[DEEPEST + 2], count = 0, rest = 0;
    for (; path && count < DEEPEST + 2; path = path_at(paths, path)->parent, count++) {
        steps[count] = path_last_step(paths, path);
        rest += lengths[count] = blobs_at(&paths->names.strings, steps[count]->name).length + 3;
    }

    struct text text = {bytes, 0, size};
    bool skipping = false;
    for (; count > 0; rest -= lengths[--count]) {
        bool fits = text.length + rest <= size;
        bool skip =
            !fits && count > 1 && text.length > 0 && text.length + lengths[count - 1] > size / 2;
        if (skip && !skipping) append_step(&text, paths, table_at(&paths->steps, paths->gap));
        skipping = skip || (skipping && !fits && count > 1);
        if (!skipping) append_step(&text, paths, steps[count - 1]);
    }
    return text.length;
}
