#include "os/jit_region.h"

#include <unistd.h>

#include "os/system.h"

enum { SMALLEST_REGION = 1 << 20, MALLOC_ARENA = 64 << 20 };

static uintptr_t distance(struct region region, uintptr_t address)
{
    if (region.start == 0) return UINTPTR_MAX;
    return region.start > address ? region.start - address : address - region.start;
}

static void consider(const struct jit_search *search, struct region *best, struct region region)
{
    if (region.end - region.start >= SMALLEST_REGION &&
        distance(region, search->vm_code) < distance(*best, search->vm_code))
        *best = region;
}

static void end_run(struct jit_search *search)
{
    consider(search, &search->best, search->run);
    search->run = (struct region){0};
}

void jit_search_add(struct jit_search *search, struct region mapping, enum mapping_kind kind)
{
    if (kind != MAPPING_OTHER && search->run.end && mapping.start == search->run.end) {
        search->run.end = mapping.end;
        return;
    }
    end_run(search);
    if (kind == MAPPING_ANONYMOUS_CODE) search->run = mapping;
    if (kind != MAPPING_RESERVED || mapping.end % MALLOC_ARENA == 0) return;

    // Until ZJIT compiles a method, the page that it has begun to fill is not executable.
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    if (mapping.start > page)
        consider(search, &search->unused, (struct region){mapping.start - page, mapping.end});
}

struct region jit_search_end(struct jit_search *search)
{
    end_run(search);
    return search->best.end ? search->best : search->unused;
}

struct region jit_region_find(uintptr_t vm_code)
{
    struct jit_search search = {.vm_code = vm_code};
    system_list_mappings(&search);
    return jit_search_end(&search);
}
