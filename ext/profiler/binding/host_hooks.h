// The methods of Profiler::Sampler that run inside the program's own: fork, trap, a JIT's enable
// and Ractor.new. Any Ractor may call them.
#ifndef PROFILER_BINDING_HOST_HOOKS_H
#define PROFILER_BINDING_HOST_HOOKS_H

#include <ruby.h>

void host_hooks_define(VALUE sampler_class);

#endif
