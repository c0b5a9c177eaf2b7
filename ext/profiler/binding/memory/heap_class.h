// Profiler::Sampler::Heap, which takes snapshots of the whole heap.
#ifndef PROFILER_BINDING_MEMORY_HEAP_CLASS_H
#define PROFILER_BINDING_MEMORY_HEAP_CLASS_H

#include <ruby.h>

// Comes after the Sampler class.
void heap_class_define(VALUE module);

#endif
