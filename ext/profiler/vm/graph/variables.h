// The variables of the process, its threads and their fibers. GVL held.
#ifndef PROFILER_VM_GRAPH_VARIABLES_H
#define PROFILER_VM_GRAPH_VARIABLES_H

#include "vm/vm.h"

enum variable_kind {
    VARIABLE_GLOBAL,
    VARIABLE_FIBER_LOCAL, // Thread#[], of the fiber that each thread is in
    VARIABLE_THREAD,      // Thread#thread_variable_get
    VARIABLE_NONE,        // its value is a living Thread, and it has no name
};

enum { VARIABLE_KIND, VARIABLE_NAME, VARIABLE_VALUE, VARIABLE_FIELDS };

// A hidden Array with those fields for each in turn. A name is a Symbol. Calls Ruby, but only
// Thread's own methods, whatever a subclass or a singleton has in their place.
VALUE vm_variables(void);

// The Hash behind `Fiber[]` of a Fiber, or of the one that a living Thread is in; else nil. Comes
// after vm_variables. Calls nothing.
VALUE vm_fiber_storage(VALUE fiber);
VALUE vm_thread_fiber_storage(VALUE thread);

// The names of a Struct or Data class's members, as an Array of Symbols, or nil. Calls nothing.
VALUE vm_struct_members(VALUE klass);

#endif
