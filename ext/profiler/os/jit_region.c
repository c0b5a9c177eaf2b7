#include "os/jit_region.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_REGION = 1 << 20 };

struct search {
    uintptr_t vm_code;
    struct region best;
    struct region run;
};

static uintptr_t distance(struct region region, uintptr_t address)
{
    if (region.start == 0) return UINTPTR_MAX;
    return region.start > address ? region.start - address : address - region.start;
}

static void end_run(struct search *search)
{
    if (search->run.end - search->run.start >= SMALLEST_REGION &&
        distance(search->run, search->vm_code) < distance(search->best, search->vm_code))
        search->best = search->run;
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
}

struct region jit_region_find(FILE *maps, uintptr_t vm_code)
{
    struct search search = {.vm_code = vm_code};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) read_line(&search, line);
    free(line);
    end_run(&search);
    return search.best;
}
