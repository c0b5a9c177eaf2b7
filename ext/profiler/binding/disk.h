// Profiler::Disk: work on many files for one release of the GVL. GVL held.
#ifndef PROFILER_BINDING_DISK_H
#define PROFILER_BINDING_DISK_H

#include <ruby.h>

#include "core/profile.h"

void disk_define(VALUE module);

// Writes one pprof file, whole or not at all. Any thread.
void disk_write_profile(const char *folder, const char *name, const struct profile *profile,
                        const struct blobs *notes);

#endif
