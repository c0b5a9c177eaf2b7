#include "pprof/fields.h"

#include <stdlib.h>

enum { BLOCK_SIZE = 64 * 1024, ALIGNMENT = 16, MAX_FIELD_MEMORY = 256 * 1024 * 1024 };

// The memory of one unpacked field, all freed at once. That is fast, and it makes the error paths
// of protobuf-c harmless, one of which frees a stray pointer before version 1.5.1.
struct arena {
    struct vec blocks;
    char *next;
    size_t left, total;
    enum fields_status refusal; // why it could not grow, once that has happened
};

static bool arena_grow(struct arena *arena, size_t size)
{
    bool allowed = size <= MAX_FIELD_MEMORY - arena->total;
    char *block = allowed ? malloc(size) : NULL;
    if (!block || !vec_append(&arena->blocks, &block, 1)) {
        free(block);
        arena->refusal = allowed ? FIELDS_NO_MEMORY : FIELDS_TOO_BIG;
        return false;
    }
    arena->next = block;
    arena->left = size;
    arena->total += size;
    return true;
}

static void *arena_allocate(void *data, size_t size)
{
    struct arena *arena = data;
    size = (size / ALIGNMENT + 1) * ALIGNMENT;
    if (size > arena->left && !arena_grow(arena, size > BLOCK_SIZE ? size : BLOCK_SIZE))
        return NULL;
    arena->next += size;
    arena->left -= size;
    return arena->next - size;
}

static void arena_ignore(void *data, void *block)
{
    (void)data;
    (void)block;
}

// Keeps the first `kept` blocks, which is none or the one of BLOCK_SIZE that every field starts in.
static void arena_reset(struct arena *arena, uint32_t kept)
{
    char **blocks = (char **)(void *)arena->blocks.items;
    while (arena->blocks.count > kept) free(blocks[--arena->blocks.count]);
    arena->next = kept ? blocks[0] : NULL;
    arena->left = arena->total = kept ? BLOCK_SIZE : 0;
}

static enum fields_status read_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (*at == end) return FIELDS_TRUNCATED;
        uint8_t byte = *(*at)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return FIELDS_DONE;
    }
    return FIELDS_MALFORMED;
}

static enum fields_status skip_field(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
    uint64_t tag, length = 0;
    enum fields_status status = read_varint(at, end, &tag);
    if (status != FIELDS_DONE) return status;
    *number = tag >> 3;
    if (*number == 0) return FIELDS_MALFORMED;

    switch (tag & 7) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        return read_varint(at, end, &length);
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        status = read_varint(at, end, &length);
        if (status != FIELDS_DONE) return status;
        break;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        length = 8;
        break;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        length = 4;
        break;
    default:
        return FIELDS_MALFORMED;
    }
    if (length > (size_t)(end - *at)) return FIELDS_TRUNCATED;
    *at += length;
    return FIELDS_DONE;
}

enum fields_status fields_each(const uint8_t *bytes, size_t length, uint64_t wanted,
                               field_visitor visit, void *context)
{
    struct arena arena = {0};
    vec_init(&arena.blocks, sizeof(char *), heap_allocator);
    ProtobufCAllocator memory = {arena_allocate, arena_ignore, &arena};
    enum fields_status status = arena_grow(&arena, BLOCK_SIZE) ? FIELDS_DONE : arena.refusal;

    for (const uint8_t *at = bytes, *end = bytes + length; at < end && status == FIELDS_DONE;) {
        const uint8_t *start = at;
        uint64_t number;
        status = skip_field(&at, end, &number);
        if (status != FIELDS_DONE || !(wanted & field_bit(number))) continue;

        const Pprof__Profile *part = pprof__profile__unpack(&memory, at - start, start);
        if (!part)
            status = arena.refusal != FIELDS_DONE ? arena.refusal : FIELDS_MALFORMED;
        else if (!visit(context, part))
            status = FIELDS_STOPPED;
        arena_reset(&arena, 1);
    }
    arena_reset(&arena, 0);
    vec_free(&arena.blocks);
    return status;
}
