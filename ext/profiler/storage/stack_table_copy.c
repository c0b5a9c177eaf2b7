#include "storage/stack_table_copy.h"

struct memo {
    uint64_t key;
    uint64_t value;
};

void store_copy_init(struct store_copy *copy, const struct store *from, struct store *to)
{
    *copy = (struct store_copy){.from = from, .to = to};
    table_init(&copy->nodes, sizeof(uint64_t), sizeof(struct memo), heap_allocator);
    table_init(&copy->scopes, sizeof(uint64_t), sizeof(struct memo), heap_allocator);
    vec_init(&copy->path, sizeof(uint32_t), heap_allocator);
}

void store_copy_free(struct store_copy *copy)
{
    table_free(&copy->nodes);
    table_free(&copy->scopes);
    vec_free(&copy->path);
}

static struct memo *memo_for(struct table *memos, uint64_t key)
{
    uint32_t id = table_intern(memos, &key);
    return id ? table_at(memos, id) : NULL;
}

uint32_t store_copy_stack(struct store_copy *copy, uint32_t stack)
{
    uint32_t copied = 0;
    copy->path.count = 0;
    for (; stack != 0; stack = store_node(copy->from, stack)->parent) {
        const struct memo *memo = memo_for(&copy->nodes, stack);
        if (!memo) return NO_ROOM;
        if ((copied = (uint32_t)memo->value) != 0) break;

        uint32_t memo_id = (uint32_t)(memo - (struct memo *)(void *)copy->nodes.items.items) + 1;
        if (!vec_append(&copy->path, &memo_id, 1)) return NO_ROOM;
    }
    while (copy->path.count > 0) {
        uint32_t memo_id = *(uint32_t *)vec_at(&copy->path, --copy->path.count);
        struct memo *memo = table_at(&copy->nodes, memo_id);
        const struct node *node = store_node(copy->from, (uint32_t)memo->key);
        if (node_is_ruby(node) && !store_keep_as_in(copy->to, copy->from, node->value))
            return NO_ROOM;
        memo->value = copied = store_push(copy->to, copied, node->line, node->value);
    }
    return copied;
}

static VALUE first_equal_scope(struct store_copy *copy, VALUE scope)
{
    struct memo *memo = NIL_P(scope) ? NULL : memo_for(&copy->scopes, scope_hash(scope));
    if (!memo) return scope;
    if (memo->value == 0) memo->value = scope;
    return scope_equal(memo->value, scope) ? memo->value : scope;
}

uint32_t store_copy_context(struct store_copy *copy, uint32_t id)
{
    struct context context = *store_context_at(copy->from, id);
    if (context.origin.epoch == 0)
        context.origin.scope = first_equal_scope(copy, context.origin.scope);
    context.holder_scope = first_equal_scope(copy, context.holder_scope);
    return store_keep_as_in(copy->to, copy->from, context.klass) ? store_context(copy->to, &context)
                                                                 : NO_ROOM;
}
