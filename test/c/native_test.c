// Frames in the main executable, where a Ruby built with --disable-shared has its whole VM. This is
// linked both as a position-independent executable and at a fixed address.
#include <string.h>

#include "check.h"
#include "native/modules.h"
#include "native/symbols.h"
#include "native/unwind.h"
#include "os/clock.h"
#include "os/interrupt.h"
#include "os/tick_signal.h"
#include "os/ticks.h"

static struct native_stack stack;
static volatile sig_atomic_t spinning, caught;

static void on_tick(ucontext_t *interrupt)
{
    if (!spinning || caught) return;
    unwind_from(interrupt_pc(interrupt), &stack);
    for (uint32_t index = 0; index < stack.count; index++)
        stack.addresses[index] = modules_locate(stack.addresses[index]);
    caught = true;
}

// Both are exported, as the VM's public functions are, so they have names even without libdw.
__attribute__((noinline)) void inner_function(void)
{
    for (spinning = true; !caught;) continue;
}

__attribute__((noinline)) void outer_function(void)
{
    inner_function();
    spinning = false;
}

static void check_frame(uint64_t place, const char *name, const char *program)
{
    struct table places;
    struct profile profile;
    table_init(&places, sizeof(uint64_t), sizeof(struct named_place), heap_allocator);
    profile_init(&profile);
    CHECK(table_intern(&places, &place));
    symbols_name(&places, &profile);

    const struct named_place *named = table_at(&places, 1);
    const struct frame *frame = table_at(&profile.frames, (uint32_t)named->frame);
    const struct function *function = table_at(&profile.functions, frame->function);
    CHECK(function->name == profile_cstring(&profile, name));

    const struct module *module = modules_at(modules_locate_slowly(place));
    CHECK(module && strcmp(strrchr(module->path, '/'), strrchr(program, '/')) == 0);
    CHECK(frame->address >= module->text_start && frame->address < module->text_limit);
    profile_free(&profile);
    table_free(&places);
}

int main(int count, char **arguments)
{
    struct ticker ticker = {0};
    modules_init();
    tick_signal_install(on_tick);
    CHECK(ticker_set(&ticker, os_thread_id(), TICKS_CPU, MILLISECOND));
    outer_function();
    ticker_close(&ticker);

    check_frame(stack.addresses[0], "inner_function", arguments[0]);
    if (unwind_is_available()) check_frame(stack.addresses[1], "outer_function", arguments[0]);
    return 0;
}
