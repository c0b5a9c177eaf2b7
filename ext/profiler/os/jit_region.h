// Finds the address range that YJIT or ZJIT compiles into. Not for signal handlers.
#ifndef PROFILER_OS_JIT_REGION_H
#define PROFILER_OS_JIT_REGION_H

#include <stdint.h>

struct region {
    uintptr_t start;
    uintptr_t end;
};

// A JIT reserves its whole range at once and makes it executable as it goes, so the range is a run
// of anonymous mappings that are code or allow no access. Of several, the one nearest to `vm_code`
// wins. Empty when there is none.
struct region jit_region_find(uintptr_t vm_code);

// The steps of that search. It begins with only `vm_code` set.
struct jit_search {
    uintptr_t vm_code;
    struct region best;
    struct region unused; // the best reservation that has no code yet
    struct region run;
};

enum mapping_kind { MAPPING_ANONYMOUS_CODE, MAPPING_RESERVED, MAPPING_OTHER };

void jit_search_add(struct jit_search *search, struct region mapping, enum mapping_kind kind);
struct region jit_search_end(struct jit_search *search);

#endif
