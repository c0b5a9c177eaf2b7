// A module's own constants, private ones too. Ruby's functions for reading one can autoload it,
// warn or call const_missing; these do none of that. GVL held.
#ifndef PROFILER_VM_GRAPH_CONSTANTS_H
#define PROFILER_VM_GRAPH_CONSTANTS_H

#include "core/vec.h"
#include "vm/vm.h"

struct constant {
    VALUE name; // a String
    VALUE value;
    VALUE file; // a String; nil if C defined it; false where Ruby 3.1 forgot it in an autoload
    int line;
};

// Comes first, and calls Ruby. False if this Ruby's constants cannot be read.
bool vm_constants_prepare(void);

// Fills `found` with those whose values are on the heap, sorted by name. They are valid until the
// next collection. False, or raises, when memory runs out.
bool vm_constants_of(VALUE module, struct vec *found);

#endif
