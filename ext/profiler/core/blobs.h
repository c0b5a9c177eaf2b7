// Interned byte strings. Id 0 is the empty one, as in pprof's string table. Uses malloc.
#ifndef PROFILER_CORE_BLOBS_H
#define PROFILER_CORE_BLOBS_H

#include "core/table.h"

struct blob {
    const char *bytes;
    size_t length;
};

struct blobs {
    struct table index;
    struct vec bytes;
};

void blobs_init(struct blobs *blobs);
void blobs_free(struct blobs *blobs);

// Stores the id of these bytes, which must not point into `blobs`. False when memory runs out.
bool blobs_intern(struct blobs *blobs, const void *bytes, size_t length, uint32_t *id);

// Not NUL-terminated, and valid until the next blobs_intern. Blobs lie end to end, so they are
// aligned for a struct if every one is an array of it.
struct blob blobs_at(const struct blobs *blobs, uint32_t id);

// The highest id.
static inline uint32_t blobs_count(const struct blobs *blobs)
{
    return table_count(&blobs->index);
}

static inline size_t blobs_bytes(const struct blobs *blobs)
{
    return table_bytes(&blobs->index) + vec_bytes(&blobs->bytes);
}

#endif
