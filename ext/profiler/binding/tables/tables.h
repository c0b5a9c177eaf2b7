// Profiler::Tables, the Ruby face of a `struct profile`. GVL held.
#ifndef PROFILER_BINDING_TABLES_TABLES_H
#define PROFILER_BINDING_TABLES_TABLES_H

#include <ruby.h>

#include "core/profile.h"

void tables_define(VALUE module);

// For tables_define: each of the other files here adds its methods to the class.
void tables_define_builder(VALUE tables);
void tables_define_codec(VALUE tables);
void tables_define_operations(VALUE tables);
void tables_define_readers(VALUE tables);

// A new, empty Tables.
VALUE tables_new(void);

// The profile that it owns, which never moves.
struct profile *tables_profile(VALUE tables);

// Raises NoMemoryError for tables that ran out of memory, since they may hold the id 0 anywhere.
const struct profile *tables_readable(VALUE tables);

// The profile of tables that may still be added to. Raises when they are frozen.
struct profile *tables_writable(VALUE tables);

// Raises NoMemoryError when a builder has failed, and otherwise returns `id` as an Integer.
VALUE tables_built(const struct profile *profile, uint32_t id);

// Converts without calling any Ruby method, which could change the tables under the caller.
int64_t tables_integer(VALUE number);

// An Integer from `first` to `last`. Raises IndexError for any other.
uint32_t tables_id(VALUE id, uint32_t first, uint32_t last);

#endif
