#include "storage/stack_table_copy.h"

struct memo {
    uint64_t key;
    uint64_t value;
};

void stack_table_copy_init(struct stack_table_copy *copy, const struct stack_table *from,
                           struct stack_table *to)
{
    *copy = (struct stack_table_copy){.from = from, .to = to};
    table_init(&copy->nodes, sizeof(uint64_t), sizeof(struct memo), heap_allocator);
    table_init(&copy->scopes, sizeof(uint64_t), sizeof(struct memo), heap_allocator);
    vec_init(&copy->path, sizeof(uint32_t), heap_allocator);
}

void stack_table_copy_free(struct stack_table_copy *copy)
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

uint32_t stack_table_copy_stack(struct stack_table_copy *copy, uint32_t stack)
{
    uint32_t copied = 0;
    copy->path.count = 0;
    for (; stack != 0; stack = stack_table_node(copy->from, stack)->parent) {
        const struct memo *memo = memo_for(&copy->nodes, stack);
        if (!memo) return NO_ROOM;
        if ((copied = (uint32_t)memo->value) != 0) break;

        uint32_t memo_id = (uint32_t)(memo - (struct memo *)(void *)copy->nodes.items.items) + 1;
        if (!vec_append(&copy->path, &memo_id, 1)) return NO_ROOM;
    }
    while (copy->path.count > 0) {
        uint32_t memo_id = *(uint32_t *)vec_at(&copy->path, --copy->path.count);
        struct memo *memo = table_at(&copy->nodes, memo_id);
        const struct node *node = stack_table_node(copy->from, (uint32_t)memo->key);
        if (node_is_ruby(node) && !stack_table_keep_as_in(copy->to, copy->from, node->value))
            return NO_ROOM;
        memo->value = copied = stack_table_push(copy->to, copied, node->line, node->value);
    }
    return copied;
}

static VALUE first_equal_scope(struct stack_table_copy *copy, VALUE scope)
{
    struct memo *memo = NIL_P(scope) ? NULL : memo_for(&copy->scopes, scope_hash(scope));
    if (!memo) return scope;
    if (memo->value == 0) memo->value = scope;
    return scope_equal(memo->value, scope) ? memo->value : scope;
}

uint32_t stack_table_copy_context(struct stack_table_copy *copy, uint32_t id)
{
    struct context context = *stack_table_context_at(copy->from, id);
    if (context.origin.epoch == 0)
        context.origin.scope = first_equal_scope(copy, context.origin.scope);
    context.holder_scope = first_equal_scope(copy, context.holder_scope);
    return stack_table_keep_as_in(copy->to, copy->from, context.klass)
               ? stack_table_context(copy->to, &context)
               : NO_ROOM;
}
