// Profiler::Snapshot: samples that have left the sampler and are not named yet. GVL held.
#ifndef PROFILER_BINDING_SNAPSHOTS_H
#define PROFILER_BINDING_SNAPSHOTS_H

#include "symbolize/snapshot.h"

void snapshots_define(VALUE module);

// An empty one, and the struct that it owns.
VALUE snapshots_new(struct snapshot **snapshot);

#endif
