// Gzip in memory, on zlib. Uses malloc; any thread.
#ifndef PROFILER_PPROF_GZIP_H
#define PROFILER_PPROF_GZIP_H

#include <zlib.h>

#include "core/vec.h"

// Compresses into `out`. Small writes are staged, since each call of deflate has a fixed cost.
// Failure is sticky, so a caller writes everything and checks once.
struct gzip_writer {
    z_stream stream;
    struct vec staged;
    struct vec *out;
    bool failed;
};

// A `large` file is compressed a quarter faster, and comes out a few percent larger.
void gzip_open(struct gzip_writer *writer, struct vec *out, bool large);

// Room for the next `length` bytes, which the caller fills at once. NULL after a failure.
uint8_t *gzip_claim(struct gzip_writer *writer, size_t length);

// Ends the stream and frees the writer. False when memory ran out at any point.
bool gzip_close(struct gzip_writer *writer);

enum gunzip_status {
    GUNZIP_OK,
    GUNZIP_TRUNCATED,
    GUNZIP_CORRUPT,
    GUNZIP_TOO_BIG,
    GUNZIP_NO_MEMORY
};

// What does not fit in `capacity` is dropped, but still counted in `size`.
struct gunzip_output {
    uint8_t *bytes;
    size_t capacity, size;
};

// Inflates every gzip member in `bytes`, giving up past `limit` bytes.
enum gunzip_status gunzip(const uint8_t *bytes, size_t length, size_t limit,
                          struct gunzip_output *out);

// The size in the trailer: right for an honest file of one member, and otherwise any number.
size_t gunzip_stated_size(const uint8_t *bytes, size_t length);

#endif
