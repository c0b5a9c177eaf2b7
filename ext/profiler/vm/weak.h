// Weak references that survive compaction. GVL held; these call Ruby.
#ifndef PROFILER_VM_WEAK_H
#define PROFILER_VM_WEAK_H

#include "vm/vm.h"

// A Fixnum that stands for an object that Ruby code may see.
VALUE vm_weak_add(VALUE object);

// The object, or nil once it is dead.
VALUE vm_weak_get(VALUE reference);

// No reference will be used again. Calls nothing.
void vm_weak_clear(void);

#endif
