// Where the paths begin. GVL held, and the collector switched off. Calls no method.
#ifndef PROFILER_HEAP_ROOTS_H
#define PROFILER_HEAP_ROOTS_H

#include "heap/frontier.h"

// Claims every module that a constant leads to, into `frontier->modules`, and adds the values of
// their constants and variables, and those of vm_variables.
void roots_add_named(struct frontier *frontier, VALUE variables);

// Adds what the VM and C extensions hold: either the calling thread's machine stack, or the rest.
void roots_add_unnamed(struct frontier *frontier, bool machine_stack);

// Adds the values of a Hash of vm_fiber_storage, or nil. `from` is 0 to make them roots.
void roots_add_fiber_storage(struct frontier *frontier, VALUE storage, uint32_t from);

#endif
