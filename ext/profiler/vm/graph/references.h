// What the collector would mark. GVL held, and the collector switched off. The callbacks may not
// allocate Ruby objects, call Ruby or raise.
#ifndef PROFILER_VM_GRAPH_REFERENCES_H
#define PROFILER_VM_GRAPH_REFERENCES_H

#include "vm/vm.h"

#if defined(HAVE_RB_OBJSPACE_REACHABLE_OBJECTS_FROM) &&                                            \
    defined(HAVE_RB_OBJSPACE_REACHABLE_OBJECTS_FROM_ROOT)
#define VM_LISTS_REFERENCES true
#else
#define VM_LISTS_REFERENCES false
#endif

enum vm_root {
    VM_ROOT_OTHER,
    VM_ROOT_GLOBAL,
    VM_ROOT_AT_EXIT,
    VM_ROOT_FINALIZER,
    VM_ROOT_MACHINE_STACK, // of the calling thread
    VM_ROOTS
};

void vm_each_reference(VALUE object, void (*each)(VALUE referent, void *data), void *data);
void vm_each_root(void (*each)(enum vm_root root, VALUE object, void *data), void *data);

// The handles of the code of a module's own methods, or of most: one that was prepended to has
// moved its methods elsewhere.
void vm_each_own_method(VALUE module, void (*each)(VALUE code, void *data), void *data);

static inline bool vm_is_module(VALUE object)
{
    return RB_TYPE_P(object, T_CLASS) || RB_TYPE_P(object, T_MODULE);
}

// A module has the same flag for something else.
static inline bool vm_is_singleton_class(VALUE object)
{
    return RB_TYPE_P(object, T_CLASS) && RB_FL_TEST_RAW(object, RUBY_FL_SINGLETON);
}

#endif
