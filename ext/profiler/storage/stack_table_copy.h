// Copies what is still wanted of one store into another. Uses malloc.
#ifndef PROFILER_STORAGE_STACK_TABLE_COPY_H
#define PROFILER_STORAGE_STACK_TABLE_COPY_H

#include "storage/stack_table.h"

struct store_copy {
    const struct store *from;
    struct store *to;
    struct table nodes;  // old id to new
    struct table scopes; // hash to the first scope that had it
    struct vec path;
};

void store_copy_init(struct store_copy *copy, const struct store *from, struct store *to);
void store_copy_free(struct store_copy *copy);
uint32_t store_copy_stack(struct store_copy *copy, uint32_t stack);

// Contexts that differ only in which of two equal scopes they name become one.
uint32_t store_copy_context(struct store_copy *copy, uint32_t id);

#endif
