// From a walk of the heap to a profile whose stacks are its paths.
#ifndef PROFILER_SYMBOLIZE_HEAP_PROFILE_H
#define PROFILER_SYMBOLIZE_HEAP_PROFILE_H

#include "heap/heap_walk.h"

// Fills a new profile, which says if memory ran out. `sampled` is the Array of sampled_objects that
// the walk looked out for. GVL held; calls Ruby, and lets other threads run.
void heap_profile_fill(struct profile *profile, struct heap_walk *walk, VALUE sampled);

#endif
