#include "storage/event_names.h"

enum { MOST_KINDS = 256, NAME_COST = 24 };

void event_names_init(struct event_names *names, allocator allocate)
{
    table_init(&names->kinds, sizeof(VALUE), sizeof(struct event_kind), allocate);
    table_init(&names->hashes, sizeof(uint64_t), sizeof(uint64_t), allocate);
}

void event_names_free(struct event_names *names)
{
    table_free(&names->kinds);
    table_free(&names->hashes);
}

static struct event_kind *kind_at(struct event_names *names, VALUE kind)
{
    struct table *kinds = &names->kinds;
    uint32_t id =
        table_count(kinds) < MOST_KINDS ? table_intern(kinds, &kind) : table_find(kinds, &kind);
    return id ? table_at(kinds, id) : NULL;
}

bool event_names_copy(struct event_names *to, const struct event_names *from)
{
    for (uint32_t id = 1; id <= table_count(&from->kinds); id++) {
        const struct event_kind *known = table_at(&from->kinds, id);
        struct event_kind *copy = kind_at(to, known->kind);
        if (!copy) return false;
        *copy = *known;
    }
    for (uint32_t id = 1; id <= table_count(&from->hashes); id++)
        if (!table_intern(&to->hashes, table_at(&from->hashes, id))) return false;
    return true;
}

size_t event_names_used(const struct event_names *names)
{
    return (size_t)table_count(&names->hashes) * NAME_COST;
}

bool event_names_admit(struct event_names *names, VALUE kind, uint64_t hash, uint64_t limit)
{
    if (table_find(&names->hashes, &hash)) return true;

    struct event_kind *known = kind_at(names, kind);
    if (!known || known->names >= limit || !table_intern(&names->hashes, &hash)) return false;
    known->names++;
    return true;
}

void event_names_count(struct event_names *names, VALUE kind, uint64_t time)
{
    struct event_kind *known = kind_at(names, kind);
    if (!known) return;
    known->count++;
    known->time += time;
}

struct event_kind event_names_totals(const struct event_names *names, VALUE kind)
{
    uint32_t id = table_find(&names->kinds, &kind);
    return id ? *(const struct event_kind *)table_at(&names->kinds, id) : (struct event_kind){kind};
}
