// Profiler::Deadline, for `stuck_after:`. GVL held, in the main Ractor.
#ifndef PROFILER_BINDING_STACKS_DEADLINES_H
#define PROFILER_BINDING_STACKS_DEADLINES_H

#include <ruby.h>

void deadlines_define(VALUE module);

#endif
