// Writes a profile as gzipped pprof. Uses malloc; any thread, and several on one profile.
#ifndef PROFILER_PPROF_ENCODE_H
#define PROFILER_PPROF_ENCODE_H

#include "core/profile.h"

// Stands in for a binary under frames that have none, or pprof would go looking for one.
#define PPROF_RUBY_MAPPING "ruby"
#define PPROF_TICK_UNIT "microseconds"

// Appends the file to `out`, a vec of bytes. Its comments are `notes`, and not the profile's own,
// which the caller may pass on. False when memory runs out.
bool pprof_encode(const struct profile *profile, const struct blobs *notes, struct vec *out);

#endif
