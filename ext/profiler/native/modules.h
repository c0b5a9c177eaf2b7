// The binaries that samples have landed in. Each is noted when first seen and kept for good, so an
// address still has its file after that is unloaded, or another is loaded in its place.
//
// One caller at a time may locate; any number may read what has been located.
#ifndef PROFILER_NATIVE_MODULES_H
#define PROFILER_NATIVE_MODULES_H

#include <stdbool.h>
#include <stdint.h>

enum { LONGEST_MODULE_PATH = 512, LONGEST_BUILD_ID = 32 };

struct module {
    uintptr_t base; // of its ELF header
    uintptr_t bias; // added to the addresses in its file
    uintptr_t text_start;
    uintptr_t text_limit;
    uint64_t text_offset;
    uint8_t build_id[LONGEST_BUILD_ID];
    uint32_t build_id_length;
    char path[LONGEST_MODULE_PATH];
};

// A place is an address with its module's number in the top 16 bits, where 0 is no known module. A
// kernel address is a place as it is.
static inline bool place_is_in_kernel(uint64_t place)
{
    return place >> 63;
}

static inline uintptr_t place_address(uint64_t place)
{
    return place_is_in_kernel(place) ? place : place & ((UINT64_C(1) << 48) - 1);
}

// Not for signal handlers.
void modules_init(void);

// Safe in a signal handler, but knows no module where the C library has no _dl_find_object.
uint64_t modules_locate(uintptr_t address);

// For a place that has no module yet. Takes the loader's lock.
uint64_t modules_locate_slowly(uint64_t place);

// NULL when it has none.
const struct module *modules_at(uint64_t place);

bool module_is_loaded(const struct module *module);

#endif
