// Text that strict readers accept. Callable from anywhere that the vec's allocator is.
#ifndef PROFILER_CORE_UTF8_H
#define PROFILER_CORE_UTF8_H

#include "core/vec.h"

// Appends `bytes` to `out`, with U+FFFD for each byte that is not part of a valid character.
// False when memory runs out.
bool utf8_scrub(const uint8_t *bytes, size_t length, struct vec *out);

#endif
