// What the files that make up Profiler::Tables share. GVL held.
#ifndef PROFILER_BINDING_TABLES_TABLES_PARTS_H
#define PROFILER_BINDING_TABLES_TABLES_PARTS_H

#include "binding/tables/tables.h"

void tables_define_builder(VALUE tables);
void tables_define_codec(VALUE tables);
void tables_define_operations(VALUE tables);
void tables_define_readers(VALUE tables);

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
