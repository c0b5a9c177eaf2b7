// Finds the address range that YJIT or ZJIT compiles into. Reads /proc: not for signal handlers.
#ifndef PROFILER_OS_JIT_REGION_H
#define PROFILER_OS_JIT_REGION_H

#include <stdint.h>
#include <stdio.h>

struct region {
    uintptr_t start;
    uintptr_t end;
};

// Searches text in the format of /proc/self/maps. A JIT reserves its whole range at once and makes
// it executable as it goes, so the range is a run of anonymous `r-xp` and `---p` mappings. Of
// several, the one nearest to `vm_code` wins. Empty when there is none.
struct region jit_region_find(FILE *maps, uintptr_t vm_code);

#endif
