// Profiler::Tables, the Ruby face of a `struct profile`. GVL held.
#ifndef PROFILER_BINDING_TABLES_TABLES_H
#define PROFILER_BINDING_TABLES_TABLES_H

#include <ruby.h>

#include "core/profile.h"

void tables_define(VALUE module);

// A new, empty Tables.
VALUE tables_new(void);

// The profile that it owns, which never moves.
struct profile *tables_profile(VALUE tables);

#endif
