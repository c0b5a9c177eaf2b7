#include "native/symbol_index.h"

#include <stdlib.h>
#include <string.h>

void symbol_index_init(struct symbol_index *index)
{
    vec_init(&index->symbols, sizeof(struct symbol), heap_allocator);
    vec_init(&index->names, 1, heap_allocator);
}

void symbol_index_free(struct symbol_index *index)
{
    vec_free(&index->symbols);
    vec_free(&index->names);
}

// Of aliases, the plainest is the one that people know: `read`, not `__libc_read`.
void symbol_index_add(struct symbol_index *index, uint64_t start, uint64_t size, const char *name,
                      size_t length)
{
    uint32_t rank = (uint32_t)(strspn(name, "_") * 1024 + length);
    struct symbol symbol = {start, size, index->names.count, rank};
    char *copy = vec_append(&index->names, NULL, length + 1);
    if (!copy) return;
    memcpy(copy, name, length);
    vec_append(&index->symbols, &symbol, 1);
}

// The best name of an address comes last, where the search ends.
static int compare(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->rank < b->rank) - (a->rank > b->rank);
}

void symbol_index_sort(struct symbol_index *index)
{
    if (index->symbols.count)
        qsort(index->symbols.items, index->symbols.count, sizeof(struct symbol), compare);
}

const struct symbol *symbol_index_find(const struct symbol_index *index, uint64_t address)
{
    uint32_t low = 0, high = index->symbols.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (((const struct symbol *)vec_at(&index->symbols, middle))->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0) return NULL;

    const struct symbol *symbol = vec_at(&index->symbols, low - 1);
    bool inside =
        symbol->size ? address - symbol->start < symbol->size : low < index->symbols.count;
    return inside ? symbol : NULL;
}
