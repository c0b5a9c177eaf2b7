// Reads any valid pprof file, trusting nothing in it. Uses malloc; any thread.
#ifndef PROFILER_PPROF_DECODE_H
#define PROFILER_PPROF_DECODE_H

#include "core/profile.h"

// Fills an empty profile from a file that is not, or no longer, gzipped. Text is scrubbed to valid
// UTF-8. Returns NULL, or a static phrase that says what is wrong, and the profile is then
// unusable.
//
// `budget` bounds the work and the memory, in bytes: the profile's tables, and a charge for each
// message, since a message that adds nothing to them still takes time.
const char *pprof_decode(struct profile *profile, const uint8_t *bytes, size_t length,
                         size_t budget);

// What pprof_decode returns past the budget.
extern const char pprof_over_budget[];

#endif
