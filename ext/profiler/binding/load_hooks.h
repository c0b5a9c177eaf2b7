// Profiler::LoadHooks, for Wrap to put in place of Kernel's ways to load a file.
#ifndef PROFILER_BINDING_LOAD_HOOKS_H
#define PROFILER_BINDING_LOAD_HOOKS_H

#include "vm/vm.h"

void load_hooks_define(VALUE module);

#endif
