#include "storage/stack_table.h"

#include "vm/frames.h"

// What an entry costs with its share of the hash slots. A context keeps a scope alive, and an
// object becomes a name. Generated code costs more: the stack table may be all that keeps it alive,
// with its class and that class's caches.
enum { NODE_COST = 32, CONTEXT_COST = 320, OBJECT_COST = 1024, GENERATED_COST = 8192 };

// Any program has some of what looks generated, so only more than this is charged for. A module's
// method gets a handle for each class that includes it.
enum { ORDINARY_COPIES = 8, BYTES_PER_GENERATED = 64 << 10 };

// An object's cost is fixed at first sight, since age is part of the evidence.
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

void stack_table_init(struct stack_table *stacks, allocator allocate)
{
    *stacks = (struct stack_table){.limit = SIZE_MAX};
    table_init_trie(&stacks->nodes, sizeof(struct node), allocate);
    table_init(&stacks->contexts, sizeof(struct context), sizeof(struct context), allocate);
    table_init(&stacks->objects, sizeof(VALUE), sizeof(struct kept), allocate);
    table_init(&stacks->definitions, sizeof(uint64_t), sizeof(struct definition), allocate);
}

void stack_table_free(struct stack_table *stacks)
{
    table_free(&stacks->nodes);
    table_free(&stacks->contexts);
    table_free(&stacks->objects);
    table_free(&stacks->definitions);
    stacks->used = stacks->generated = 0;
}

void stack_table_mark(const struct stack_table *stacks)
{
    for (uint32_t id = 1; id <= table_count(&stacks->objects); id++)
        rb_gc_mark(*(VALUE *)table_at(&stacks->objects, id));

    for (uint32_t id = 1; id <= table_count(&stacks->contexts); id++) {
        const struct context *context = stack_table_context_at(stacks, id);
        rb_gc_mark(context->thread);
        rb_gc_mark(context->origin.scope);
        rb_gc_mark(context->holder);
        rb_gc_mark(context->holder_scope);
        rb_gc_mark(context->klass);
        rb_gc_mark(context->event_kind);
        rb_gc_mark(context->event_name);
    }
}

static uint32_t intern(struct stack_table *stacks, struct table *table, const void *key,
                       size_t cost)
{
    uint32_t count = table_count(table);
    uint32_t id = stacks->used < stacks->limit ? table_intern(table, key) : table_find(table, key);
    if (id > count) stacks->used += cost;
    return id ? id : NO_ROOM;
}

static uint64_t count_copy(struct stack_table *stacks, uint64_t definition)
{
    uint32_t id = definition ? table_intern(&stacks->definitions, &definition) : 0;
    return id ? ++((struct definition *)table_at(&stacks->definitions, id))->copies : 0;
}

static uint16_t price(const struct stack_table *stacks, const struct kept *kept)
{
    bool is_endless = kept->generated && stacks->generated >= stacks->limit / BYTES_PER_GENERATED;
    return is_endless ? GENERATED_COST : OBJECT_COST;
}

// An object with no cost yet is priced here.
static bool keep(struct stack_table *stacks, struct kept kept)
{
    if (table_find(&stacks->objects, &kept.object)) return true;
    if (stacks->used >= stacks->limit) return false;

    if (count_copy(stacks, kept.definition) > ORDINARY_COPIES) kept.generated = true;
    if (kept.cost == 0) kept.cost = price(stacks, &kept);
    uint32_t id = intern(stacks, &stacks->objects, &kept.object, kept.cost);
    if (id == NO_ROOM) return false;

    *(struct kept *)table_at(&stacks->objects, id) = kept;
    stacks->generated += kept.generated;
    return true;
}

static bool keep_frame(struct stack_table *stacks, const struct node *node)
{
    struct kept kept = {.object = node->value};
    if (table_find(&stacks->objects, &kept.object)) return true;
    if (node->line != NODE_LOCATION) {
        kept.definition = vm_definition(kept.object);
        kept.generated = vm_looks_generated(kept.object);
    }
    return keep(stacks, kept);
}

bool stack_table_keep_new_class(struct stack_table *stacks, VALUE klass)
{
    return keep(stacks, (struct kept){.object = klass, .generated = true});
}

bool stack_table_keep_as_in(struct stack_table *stacks, const struct stack_table *other,
                            VALUE object)
{
    uint32_t id = table_find(&other->objects, &object);
    return id == 0 || keep(stacks, *(const struct kept *)table_at(&other->objects, id));
}

uint32_t stack_table_push(struct stack_table *stacks, uint32_t parent, int32_t line, VALUE value)
{
    if (parent == NO_ROOM) return NO_ROOM;

    struct node node = {parent, line, value};
    uint32_t id = table_find(&stacks->nodes, &node);
    if (id) return id;

    // The object goes in first, so that no node ever refers to one that is not marked.
    if (node_is_ruby(&node) && !keep_frame(stacks, &node)) return NO_ROOM;
    return intern(stacks, &stacks->nodes, &node, NODE_COST);
}

uint32_t stack_table_context(struct stack_table *stacks, const struct context *context)
{
    size_t used = stacks->used;
    uint32_t id = intern(stacks, &stacks->contexts, context, CONTEXT_COST);
    if (stacks->used == used) return id;

    stacks->used += scope_bytes(context->origin.scope);
    if (context->event_name) stacks->used += (size_t)RSTRING_LEN(context->event_name);
    return id;
}
