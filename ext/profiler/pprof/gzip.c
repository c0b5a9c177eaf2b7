#include "pprof/gzip.h"

enum {
    CHUNK = 64 * 1024,
    GZIP_WINDOW = MAX_WBITS + 16,
    LEVEL = 6,
    LARGE_LEVEL = 4,
    MEMORY_LEVEL = 8
};

// On the stack, which in a fiber is small.
enum { OVERFLOW_SIZE = 8 * 1024 };

// Points the stream at the next CHUNK of free space in `out`.
static bool offer_space(z_stream *stream, struct vec *out)
{
    if (!vec_reserve(out, (size_t)out->count + CHUNK)) return false;
    stream->next_out = vec_at(out, out->count);
    stream->avail_out = CHUNK;
    return true;
}

static void drain(struct gzip_writer *writer, int flush)
{
    z_stream *stream = &writer->stream;
    stream->next_in = (Bytef *)writer->staged.items;
    stream->avail_in = writer->staged.count;
    writer->staged.count = 0;
    do {
        if (!offer_space(stream, writer->out) || deflate(stream, flush) == Z_STREAM_ERROR) {
            writer->failed = true;
            return;
        }
        writer->out->count += CHUNK - stream->avail_out;
    } while (stream->avail_out == 0);
}

void gzip_open(struct gzip_writer *writer, struct vec *out, bool large)
{
    *writer = (struct gzip_writer){.out = out};
    vec_init(&writer->staged, 1, heap_allocator);
    writer->failed = deflateInit2(&writer->stream, large ? LARGE_LEVEL : LEVEL, Z_DEFLATED,
                                  GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK;
}

uint8_t *gzip_claim(struct gzip_writer *writer, size_t length)
{
    if (!writer->failed && writer->staged.count >= CHUNK) drain(writer, Z_NO_FLUSH);
    uint8_t *room = writer->failed ? NULL : vec_append(&writer->staged, NULL, length);
    writer->failed = !room;
    return room;
}

bool gzip_close(struct gzip_writer *writer)
{
    if (!writer->failed) drain(writer, Z_FINISH);
    deflateEnd(&writer->stream);
    vec_free(&writer->staged);
    return !writer->failed;
}

static enum gunzip_status inflate_members(z_stream *stream, size_t limit, struct gunzip_output *out)
{
    uint8_t overflow[OVERFLOW_SIZE];
    for (;;) {
        bool fits = out->size < out->capacity;
        size_t room = fits ? out->capacity - out->size : sizeof overflow;
        if (room > UINT32_MAX) room = UINT32_MAX;
        stream->next_out = fits ? out->bytes + out->size : overflow;
        stream->avail_out = (uInt)room;
        int status = inflate(stream, Z_NO_FLUSH);
        out->size += room - stream->avail_out;
        if (out->size > limit) return GUNZIP_TOO_BIG;

        if (status == Z_STREAM_END) {
            // As with gzip itself, padding after the last member is ignored.
            if (stream->avail_in == 0 || *stream->next_in != 0x1f) return GUNZIP_OK;
            inflateReset(stream);
        } else if (status == Z_BUF_ERROR) {
            return GUNZIP_TRUNCATED;
        } else if (status != Z_OK) {
            return status == Z_MEM_ERROR ? GUNZIP_NO_MEMORY : GUNZIP_CORRUPT;
        }
    }
}

enum gunzip_status gunzip(const uint8_t *bytes, size_t length, size_t limit,
                          struct gunzip_output *out)
{
    out->size = 0;
    if (length > UINT32_MAX) return GUNZIP_TOO_BIG;
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)length};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK) return GUNZIP_NO_MEMORY;

    enum gunzip_status status = inflate_members(&stream, limit, out);
    inflateEnd(&stream);
    return status;
}

size_t gunzip_stated_size(const uint8_t *bytes, size_t length)
{
    size_t size = 0;
    for (size_t index = 1; index <= 4 && index <= length; index++)
        size = size << 8 | bytes[length - index];
    return size;
}
