#include "vm/jit.h"

#include "os/jit_region.h"
#include "vm/vm.h"

static volatile enum jit enabled;
static volatile struct region code;

void jit_enable(enum jit jit)
{
    enabled = jit;
    if (code.end || jit == JIT_MJIT) return;

    struct region found = jit_region_find((uintptr_t)rb_funcallv);
    code.start = found.start;
    code.end = found.end;
}

bool jit_is_on(void)
{
    return enabled != JIT_NONE;
}

enum jit jit_at(uintptr_t pc)
{
    return pc >= code.start && pc < code.end ? enabled : JIT_NONE;
}
