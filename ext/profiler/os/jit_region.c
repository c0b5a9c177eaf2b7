#include "os/jit_region.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SMALLEST_REGION = 1 << 20, MALLOC_ARENA = 64 << 20 };

struct search {
    uintptr_t vm_code;
    struct region best;
    struct region unused; // the best reservation that has no code yet
    struct region run;
};

static uintptr_t distance(struct region region, uintptr_t address)
{
    if (region.start == 0) return UINTPTR_MAX;
    return region.start > address ? region.start - address : address - region.start;
}

static void consider(const struct search *search, struct region *best, struct region region)
{
    if (region.end - region.start >= SMALLEST_REGION &&
        distance(region, search->vm_code) < distance(*best, search->vm_code))
        *best = region;
}

static void end_run(struct search *search)
{
    consider(search, &search->best, search->run);
    search->run = (struct region){0};
}

static void read_line(struct search *search, const char *line)
{
    char *rest;
    uintptr_t start = strtoull(line, &rest, 16);
    if (*rest != '-') return;
    uintptr_t end = strtoull(rest + 1, &rest, 16);

    bool anonymous = !strchr(rest, '/') && (!strchr(rest, '[') || strstr(rest, "jit"));
    bool code = anonymous && strncmp(rest, " r-xp", 5) == 0;
    bool reserved = anonymous && strncmp(rest, " ---p", 5) == 0;
    if ((code || reserved) && start == search->run.end) {
        search->run.end = end;
        return;
    }
    end_run(search);
    if (code) search->run = (struct region){start, end};
    // Until ZJIT compiles a method, the page that it has begun to fill is not executable.
    if (reserved && end % MALLOC_ARENA != 0)
        consider(search, &search->unused, (struct region){start - (uintptr_t)getpagesize(), end});
}

struct region jit_region_find(FILE *maps, uintptr_t vm_code)
{
    struct search search = {.vm_code = vm_code};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) read_line(&search, line);
    free(line);
    end_run(&search);
    return search.best.end ? search.best : search.unused;
}
