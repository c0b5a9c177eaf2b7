// Turns what the VM knows into text for a profile. GVL held; these allocate and can raise.
#ifndef PROFILER_VM_NAMING_H
#define PROFILER_VM_NAMING_H

#include "core/profile.h"
#include "vm/vm.h"

enum { LONGEST_PATH = 4096 }; // bytes

// The id of a String, Symbol or Integer as valid UTF-8 of at most `limit` bytes; 0 for the rest.
uint32_t vm_text(struct profile *profile, VALUE value, size_t limit);

// Like vm_text, less what differs from one process to the next.
uint32_t vm_name(struct profile *profile, VALUE name);

// The function of a handle of vm_walk.
uint32_t vm_function(struct profile *profile, VALUE handle);

// The frame of a Thread::Backtrace::Location.
uint32_t vm_location_frame(struct profile *profile, VALUE location);

#endif
