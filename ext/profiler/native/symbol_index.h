// Named address ranges, sorted once and then searched. Uses malloc.
#ifndef PROFILER_NATIVE_SYMBOL_INDEX_H
#define PROFILER_NATIVE_SYMBOL_INDEX_H

#include "core/vec.h"

struct symbol {
    uint64_t start;
    uint64_t size; // 0 when it lasts until the next one
    uint32_t name; // an offset into the index's names
    uint32_t rank; // of several names for one address, the lowest wins
};

struct symbol_index {
    struct vec symbols;
    struct vec names;
};

void symbol_index_init(struct symbol_index *index);
void symbol_index_free(struct symbol_index *index);

// A symbol that there is no memory for is left out.
void symbol_index_add(struct symbol_index *index, uint64_t start, uint64_t size, const char *name,
                      size_t length);
void symbol_index_sort(struct symbol_index *index);

// NULL when the address is in no symbol.
const struct symbol *symbol_index_find(const struct symbol_index *index, uint64_t address);

static inline const char *symbol_name(const struct symbol_index *index, const struct symbol *symbol)
{
    return vec_at(&index->names, symbol->name);
}

#endif
