// Unpacks a pprof file one top-level field at a time, each as a small Profile message of its own.
// protobuf-c builds a whole tree, which for the whole file would be many times its size.
// Uses malloc; any thread.
#ifndef PROFILER_PPROF_FIELDS_H
#define PROFILER_PPROF_FIELDS_H

#include "core/vec.h"
#include "pprof/pprof.pb-c.h"

enum fields_status {
    FIELDS_DONE,
    FIELDS_STOPPED,
    FIELDS_TRUNCATED,
    FIELDS_MALFORMED,
    FIELDS_TOO_BIG,
    FIELDS_NO_MEMORY
};

// Sees one field, which lasts until it returns. False stops the walk.
typedef bool (*field_visitor)(void *context, const Pprof__Profile *part);

// The bit that selects a field number. All numbers from 63 up share one.
static inline uint64_t field_bit(uint64_t number)
{
    return UINT64_C(1) << (number < 63 ? number : 63);
}

// Visits, in order, the fields whose bit is in `wanted`, and checks the framing of the rest.
enum fields_status fields_each(const uint8_t *bytes, size_t length, uint64_t wanted,
                               field_visitor visit, void *context);

#endif
