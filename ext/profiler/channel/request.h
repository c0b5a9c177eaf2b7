// All that the native side reads of the channel: a request for its own dump of the threads, which
// is its kind and a length of zero. Any thread.
#ifndef PROFILER_CHANNEL_REQUEST_H
#define PROFILER_CHANNEL_REQUEST_H

#include <stddef.h>
#include <stdint.h>

// These are in lib/profiler/listen/channel.rb too. A header is a kind and a big-endian length.
enum { KIND_NATIVE_STACKS = '!', KIND_THREADS = 'L', KIND_ERROR = 'E', HEADER_BYTES = 9 };

enum verdict {
    REQUEST_PARTIAL,
    REQUEST_NATIVE_STACKS,
    REQUEST_FOR_RUBY, // of another kind; its first byte is not to be consumed
    REQUEST_BAD,
};

// All zeros is a request that has not begun, as it is again after REQUEST_NATIVE_STACKS.
struct request {
    uint8_t bytes_seen;
};

static inline enum verdict request_add(struct request *request, uint8_t byte)
{
    if (request->bytes_seen == 0 && byte != KIND_NATIVE_STACKS) return REQUEST_FOR_RUBY;
    if (request->bytes_seen > 0 && byte != 0) return REQUEST_BAD;
    request->bytes_seen = (uint8_t)((request->bytes_seen + 1) % HEADER_BYTES);
    return request->bytes_seen ? REQUEST_PARTIAL : REQUEST_NATIVE_STACKS;
}

#endif
