#include "core/utf8.h"

// The length of the character that starts at `bytes`, or 0 when none does.
static size_t character_length(const uint8_t *bytes, size_t available)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80) return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) return 0;

    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (length > available) return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes[index] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < lowest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool utf8_scrub(const uint8_t *bytes, size_t length, struct vec *out)
{
    for (size_t start = 0; start < length;) {
        size_t end = start, step;
        while (end < length && (step = character_length(bytes + end, length - end))) end += step;
        if (!vec_append(out, bytes + start, end - start)) return false;
        if (end < length && !vec_append(out, "\xef\xbf\xbd", 3)) return false;
        start = end + 1;
    }
    return true;
}
