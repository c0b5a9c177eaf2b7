#include "storage/stack_table.h"

#include "vm/frames.h"

// What an entry costs with its share of the hash slots. A context keeps a scope alive, and an
// object becomes a name. Generated code is dearer: the store may be all that keeps it alive, with
// its class and that class's caches.
enum { NODE_COST = 32, CONTEXT_COST = 320, OBJECT_COST = 1024, GENERATED_COST = 8192 };

// Any program has some of what looks generated, so only more than this is charged for. A module's
// method gets a handle for each class that includes it.
enum { ORDINARY_COPIES = 8, BYTES_PER_GENERATED = 64 << 10 };

// An object's cost is settled at first sight, since age is part of the evidence.
struct kept {
    VALUE object;
    uint32_t definition; // see vm/frames.h
    uint16_t cost;
    bool generated;
};

struct definition {
    uint64_t key;
    uint64_t copies;
};

void store_init(struct store *store, allocator allocate)
{
    *store = (struct store){.limit = SIZE_MAX};
    table_init_trie(&store->nodes, sizeof(struct node), allocate);
    table_init(&store->contexts, sizeof(struct context), sizeof(struct context), allocate);
    table_init(&store->objects, sizeof(VALUE), sizeof(struct kept), allocate);
    table_init(&store->definitions, sizeof(uint64_t), sizeof(struct definition), allocate);
}

void store_free(struct store *store)
{
    table_free(&store->nodes);
    table_free(&store->contexts);
    table_free(&store->objects);
    table_free(&store->definitions);
    store->used = store->generated = 0;
}

void store_mark(const struct store *store)
{
    for (uint32_t id = 1; id <= table_count(&store->objects); id++)
        rb_gc_mark(*(VALUE *)table_at(&store->objects, id));

    for (uint32_t id = 1; id <= table_count(&store->contexts); id++) {
        const struct context *context = store_context_at(store, id);
        rb_gc_mark(context->thread);
        rb_gc_mark(context->origin.scope);
        rb_gc_mark(context->holder);
        rb_gc_mark(context->holder_scope);
        rb_gc_mark(context->klass);
    }
}

static uint32_t intern(struct store *store, struct table *table, const void *key, size_t cost)
{
    uint32_t count = table_count(table);
    uint32_t id = store->used < store->limit ? table_intern(table, key) : table_find(table, key);
    if (id > count) store->used += cost;
    return id ? id : NO_ROOM;
}

static uint64_t count_copy(struct store *store, uint64_t definition)
{
    uint32_t id = definition ? table_intern(&store->definitions, &definition) : 0;
    return id ? ++((struct definition *)table_at(&store->definitions, id))->copies : 0;
}

static uint16_t price(const struct store *store, const struct kept *kept)
{
    bool is_endless = kept->generated && store->generated >= store->limit / BYTES_PER_GENERATED;
    return is_endless ? GENERATED_COST : OBJECT_COST;
}

// An object with no cost yet is priced here.
static bool keep(struct store *store, struct kept kept)
{
    if (table_find(&store->objects, &kept.object)) return true;
    if (store->used >= store->limit) return false;

    if (count_copy(store, kept.definition) > ORDINARY_COPIES) kept.generated = true;
    if (kept.cost == 0) kept.cost = price(store, &kept);
    uint32_t id = intern(store, &store->objects, &kept.object, kept.cost);
    if (id == NO_ROOM) return false;

    *(struct kept *)table_at(&store->objects, id) = kept;
    store->generated += kept.generated;
    return true;
}

static bool keep_frame(struct store *store, const struct node *node)
{
    struct kept kept = {.object = node->value};
    if (table_find(&store->objects, &kept.object)) return true;
    if (node->line != NODE_LOCATION) {
        kept.definition = vm_definition(kept.object);
        kept.generated = vm_looks_generated(kept.object);
    }
    return keep(store, kept);
}

bool store_keep_new_class(struct store *store, VALUE klass)
{
    return keep(store, (struct kept){.object = klass, .generated = true});
}

bool store_keep_as_in(struct store *store, const struct store *other, VALUE object)
{
    uint32_t id = table_find(&other->objects, &object);
    return id == 0 || keep(store, *(const struct kept *)table_at(&other->objects, id));
}

uint32_t store_push(struct store *store, uint32_t parent, int32_t line, VALUE value)
{
    if (parent == NO_ROOM) return NO_ROOM;

    struct node node = {parent, line, value};
    uint32_t id = table_find(&store->nodes, &node);
    if (id) return id;

    // The object goes in first, so that no node ever refers to one that is not marked.
    if (node_is_ruby(&node) && !keep_frame(store, &node)) return NO_ROOM;
    return intern(store, &store->nodes, &node, NODE_COST);
}

uint32_t store_context(struct store *store, const struct context *context)
{
    size_t used = store->used;
    uint32_t id = intern(store, &store->contexts, context, CONTEXT_COST);
    if (store->used > used) store->used += scope_bytes(context->origin.scope);
    return id;
}
