#include "core/blobs.h"

#include <string.h>

// Blobs whose hashes collide take the next free hash.
struct entry {
    uint64_t hash;
    uint32_t offset;
    uint32_t length;
};

void blobs_init(struct blobs *blobs)
{
    table_init(&blobs->index, sizeof(uint64_t), sizeof(struct entry), heap_allocator);
    vec_init(&blobs->bytes, 1, heap_allocator);
}

void blobs_free(struct blobs *blobs)
{
    table_free(&blobs->index);
    vec_free(&blobs->bytes);
}

struct blob blobs_at(const struct blobs *blobs, uint32_t id)
{
    static const uint64_t empty;
    if (id == 0) return (struct blob){(const char *)&empty, 0};

    const struct entry *entry = table_at(&blobs->index, id);
    return (struct blob){vec_at(&blobs->bytes, entry->offset), entry->length};
}

bool blobs_intern(struct blobs *blobs, const void *bytes, size_t length, uint32_t *id)
{
    *id = 0;
    if (length == 0) return true;

    uint64_t hash = hash_bytes(0, bytes, length);
    for (; (*id = table_find(&blobs->index, &hash)) != 0; hash++) {
        struct blob known = blobs_at(blobs, *id);
        if (known.length == length && memcmp(known.bytes, bytes, length) == 0) return true;
    }

    uint32_t offset = blobs->bytes.count;
    if (!vec_append(&blobs->bytes, bytes, length)) return false;
    *id = table_intern(&blobs->index, &hash);
    if (*id == 0) {
        blobs->bytes.count = offset;
        return false;
    }
    *(struct entry *)table_at(&blobs->index, *id) = (struct entry){hash, offset, (uint32_t)length};
    return true;
}
