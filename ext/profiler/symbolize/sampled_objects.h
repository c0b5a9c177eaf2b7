// The live objects that a recording follows, for a walk of the heap to look out for. GVL held, and
// not the lock. Calls Ruby.
#ifndef PROFILER_SYMBOLIZE_SAMPLED_OBJECTS_H
#define PROFILER_SYMBOLIZE_SAMPLED_OBJECTS_H

#include "storage/recordings.h"

enum sampled_field {
    SAMPLED_OBJECT, // nil if it has died
    SAMPLED_KEY,    // that of its struct live_object
    SAMPLED_CODE,   // the handle of the Ruby frame that allocated it, or nil
    SAMPLED_LINE,
    SAMPLED_FIELDS
};

// A hidden Array that has the first field of each, then the second of each, and so on. It is empty
// if `recording` is NULL.
VALUE sampled_objects(const struct recording *recording);

static inline long sampled_count(VALUE sampled)
{
    return RARRAY_LEN(sampled) / SAMPLED_FIELDS;
}

static inline VALUE sampled_at(VALUE sampled, long index, enum sampled_field field)
{
    return RARRAY_AREF(sampled, field * sampled_count(sampled) + index);
}

#endif
