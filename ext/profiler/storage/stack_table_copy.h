// Copies what is still wanted of one stack table into another. Uses malloc.
#ifndef PROFILER_STORAGE_STACK_TABLE_COPY_H
#define PROFILER_STORAGE_STACK_TABLE_COPY_H

#include "storage/stack_table.h"

struct stack_table_copy {
    const struct stack_table *from;
    struct stack_table *to;
    struct table nodes;  // old id to new
    struct table scopes; // hash to the first scope that had it
    struct vec path;
};

void stack_table_copy_init(struct stack_table_copy *copy, const struct stack_table *from,
                           struct stack_table *to);
void stack_table_copy_free(struct stack_table_copy *copy);
uint32_t stack_table_copy_stack(struct stack_table_copy *copy, uint32_t stack);

// Contexts that differ only in which of two equal scopes they name become one.
uint32_t stack_table_copy_context(struct stack_table_copy *copy, uint32_t id);

#endif
