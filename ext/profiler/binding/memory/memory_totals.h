// The methods of Sampler that tell the size of the process and of its parts.
#ifndef PROFILER_BINDING_MEMORY_MEMORY_TOTALS_H
#define PROFILER_BINDING_MEMORY_MEMORY_TOTALS_H

#include "vm/vm.h"

void memory_totals_define(VALUE sampler_class);

#endif
