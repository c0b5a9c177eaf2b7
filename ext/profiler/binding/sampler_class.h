// Profiler::Sampler. An instance is the native side of one recording. GVL held.
#ifndef PROFILER_BINDING_SAMPLER_CLASS_H
#define PROFILER_BINDING_SAMPLER_CLASS_H

#include <ruby.h>

void sampler_class_define(VALUE module);

#endif
