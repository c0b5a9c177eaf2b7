#include "vm/jit.h"

#include "os/jit_region.h"

static volatile enum mark enabled;
static volatile struct region code;

void jit_enable(enum mark jit)
{
    enabled = jit;
    if (code.end) return;

    struct region found = jit_region_find((uintptr_t)rb_funcallv);
    code.start = found.start;
    code.end = found.end;
}

bool jit_is_on(void)
{
    return enabled != MARK_NONE;
}

enum mark jit_at(uintptr_t pc)
{
    return pc >= code.start && pc < code.end ? enabled : MARK_NONE;
}
