// The functions of recently named handles. Naming one makes several Strings, and short recordings
// name the same few again and again. Nothing is kept alive: an entry ends when its handle could
// next be freed or moved. GVL held.
#ifndef PROFILER_VM_NAME_CACHE_H
#define PROFILER_VM_NAME_CACHE_H

#include "core/profile.h"
#include "vm/vm.h"

// Adds the handle's function to the profile and returns its id, or 0 when it is not known.
uint32_t name_cache_find(struct profile *profile, VALUE handle);

// The caller keeps the handle alive until this returns.
void name_cache_add(const struct profile *profile, VALUE handle, struct function function);

#endif
