// Objects as they are allocated, and what they weigh.
#ifndef PROFILER_VM_OBJECTS_H
#define PROFILER_VM_OBJECTS_H

#include "vm/vm.h"

// Allocations until the next call of the hook, which sets it again. Every Ractor may count it down.
extern long vm_allocations_left;

// The hook gets a blank object. It may not allocate, call Ruby or raise. NULL removes it. GVL held.
void vm_watch_allocations(void (*hook)(VALUE object));

// The object's real class, or nil for one that Ruby code must never see.
VALUE vm_class_of(VALUE object);

// Whether it is a Symbol or a deduplicated String, which Ruby makes only if it has no such one yet.
bool vm_is_interned(VALUE object);

// Its slot and, where that is safe to ask, the memory that it owns. The object must be alive, but
// need not be initialised. May take the VM's lock, but does not allocate.
size_t vm_size_of(VALUE object);

struct object_bytes {
    uint64_t slots;
    uint64_t owned; // what the objects have from malloc, as far as vm_size_of can tell
};

// Visits every object, dead or alive, after finishing a collection that is under way. False where
// that cannot be done. GVL held.
bool vm_weigh_objects(struct object_bytes *sums);

#endif
