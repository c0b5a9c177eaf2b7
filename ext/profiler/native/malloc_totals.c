#include "native/malloc_totals.h"

#include <dlfcn.h>
#include <stddef.h>

#include "core/numbers.h"

// glibc's struct mallinfo2. A binary gem is built against a glibc that is too old to declare it.
struct glibc_totals {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

typedef struct glibc_totals (*mallinfo2_function)(void);
typedef int (*mallctl_function)(const char *name, void *old, size_t *old_size, void *given,
                                size_t given_size);

// A preloaded malloc leaves glibc's functions in place, with nothing to tell.
static void *beside_malloc(const char *name)
{
    Dl_info its, mallocs;
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function || !dladdr(function, &its) || !dladdr(dlsym(RTLD_DEFAULT, "malloc"), &mallocs))
        return NULL;
    return its.dli_fbase == mallocs.dli_fbase ? function : NULL;
}

// Its figures are those of when the epoch was last written.
static bool read_jemalloc(mallctl_function mallctl, struct malloc_totals *totals)
{
    uint64_t epoch = 1;
    size_t used, resident, size = sizeof used;
    if (mallctl("epoch", NULL, NULL, &epoch, sizeof epoch) != 0 ||
        mallctl("stats.allocated", &used, &size, NULL, 0) != 0 ||
        mallctl("stats.resident", &resident, &size, NULL, 0) != 0)
        return false;
    *totals = (struct malloc_totals){"jemalloc", used, beyond(resident, used)};
    return true;
}

bool malloc_totals_read(struct malloc_totals *totals)
{
    mallctl_function mallctl = (mallctl_function)beside_malloc("mallctl");
    if (mallctl) return read_jemalloc(mallctl, totals);

    mallinfo2_function mallinfo2 = (mallinfo2_function)beside_malloc("mallinfo2");
    if (!mallinfo2) return false;
    struct glibc_totals found = mallinfo2();
    *totals = (struct malloc_totals){"glibc", found.uordblks + found.hblkhd, found.fordblks};
    return true;
}
