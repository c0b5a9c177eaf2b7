// Names for the places of native/modules.h. Each is looked up once and remembered. Any thread may
// call this; it reads files and can take long, so do it without the GVL.
#ifndef PROFILER_NATIVE_SYMBOLS_H
#define PROFILER_NATIVE_SYMBOLS_H

#include "core/profile.h"

struct named_place {
    uint64_t place;
    uint64_t frame;
};

// Gives each item of the table its frame in the profile, with a mapping. A place with no symbol is
// named by its library and offset.
void symbols_name(struct table *places, struct profile *profile);

// For the child of a fork, where another thread may have been in the middle of that.
void symbols_after_fork(void);

#endif
