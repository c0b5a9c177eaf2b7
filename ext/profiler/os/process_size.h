#ifndef PROFILER_OS_PROCESS_SIZE_H
#define PROFILER_OS_PROCESS_SIZE_H

#include <stdint.h>

// The bytes of this process that are in physical memory, or 0 where that is not known.
uint64_t os_resident_bytes(void);

#endif
