#include "threads/native_frames.h"

#include "native/binary.h"
#include "native/demangle.h"
#include "native/modules.h"
#include "os/clock.h"
#include "os/fault_guard.h"
#include "os/interrupt.h"
#include "os/pages.h"
#include "vm/dispatch.h"
#include "vm/jit.h"

// One long call can gather any number of ticks. Past this, every second one is kept.
enum { MOST_WAITING = 512 };

void native_frames_prepare(void)
{
    static bool prepared;
    fault_guard_install();
    modules_init();
    // These load libraries now, with the GVL held, since a fork must not come in the middle.
    binary_reads_files();
    demangle_prepare();
    if (!prepared) vm_show_dispatch(unwind_learn_boundaries);
    prepared = true;
}

void native_frames_init(struct native_frames *natives)
{
    *natives = (struct native_frames){0};
    for (enum activity activity = 0; activity < ACTIVITIES; activity++)
        vec_init(&natives->pending[activity].stacks, sizeof(struct native_stack), pages_allocator);
}

void native_frames_free(struct native_frames *natives)
{
    natives->kernel_failed = false;
    for (enum activity activity = 0; activity < ACTIVITIES; activity++)
        vec_free(&natives->pending[activity].stacks);
}

// Room for the next stack, or NULL when it is to be left out.
static struct native_stack *next_on(struct native_stacks *pending)
{
    struct vec *stacks = &pending->stacks;
    if (stacks->count == 0) pending->ticks = pending->halvings = 0;
    if (stacks->count == MOST_WAITING) {
        stacks->count /= 2;
        for (size_t index = 1; index < stacks->count; index++)
            memcpy(vec_at(stacks, index), vec_at(stacks, 2 * index), stacks->item_size);
        pending->halvings++;
    }
    return pending->ticks++ % (UINT64_C(1) << pending->halvings) ? NULL
                                                                 : vec_append(stacks, NULL, 1);
}

static void locate(void *argument)
{
    struct native_stack *stack = argument;
    for (uint32_t index = 0; index < stack->count; index++)
        stack->addresses[index] = modules_locate(place_address(stack->addresses[index]));
}

static void unwind(void *argument)
{
    struct native_stack *stack = argument;
    unwind_from(stack->addresses[0], stack);
    locate(stack);
}

static bool capture(struct native_stacks *pending, const ucontext_t *interrupt)
{
    uintptr_t pc = interrupt_pc(interrupt);
    struct native_stack *stack = next_on(pending);
    if (!stack || jit_at(pc) != JIT_NONE) return true;

    stack->addresses[0] = pc;
    if (unwind_is_available() && fault_guard_is_installed() && fault_guard_run(unwind, stack))
        return true;
    stack->count = 1;
    stack->addresses[0] = modules_locate(pc);
    return false;
}

// An unwind that outlasts the interval would be followed at once by the next, and leave the program
// no time. One slow one may be a preemption, so it takes two in a row to skip any.
bool native_frames_capture(struct native_frames *natives, enum activity activity,
                           const ucontext_t *interrupt)
{
    uint64_t start = clock_now();
    if (start < natives->skip_until) return true;
    bool whole = capture(&natives->pending[activity], interrupt);

    uint64_t end = clock_now();
    natives->skip_until = end + least(end - start, natives->last_cost);
    natives->last_cost = end - start;
    return whole;
}

void native_frames_sample_kernel(struct native_frames *natives, os_tid tid, uint64_t period)
{
    if ((period && natives->kernel_failed) || kernel_sampler_set(&natives->kernel, tid, period))
        return;
    natives->kernel_failed = true;
    recordings_warn(WARNING_NO_KERNEL_SAMPLER);
}

void native_frames_forget_kernel(struct native_frames *natives)
{
    kernel_sampler_forget(&natives->kernel);
}

void native_frames_drain_kernel(struct native_frames *natives, const struct thread_time *time)
{
    static struct native_stack sampled; // the signal stack is small
    for (uint64_t moment; kernel_sampler_read(&natives->kernel, &sampled, &moment);) {
        struct native_stack *stack =
            next_on(&natives->pending[thread_time_activity_at(time, moment)]);
        if (!stack || sampled.count == 0) continue;

        if (jit_at(sampled.addresses[sampled.count - 1]) != JIT_NONE) sampled.count--;
        if (fault_guard_run(locate, &sampled)) *stack = sampled;
    }
}

static uint32_t push_frames(uint32_t stack, const struct native_stack *frames)
{
    if (frames->truncated)
        stack = stack_table_push_mark(&recordings.stacks, stack, MARK_MORE_NATIVE);
    for (uint32_t index = frames->count; index > 0; index--)
        stack =
            stack_table_push(&recordings.stacks, stack, NODE_NATIVE, frames->addresses[index - 1]);
    return stack;
}

static uint64_t take_share(uint64_t *left, uint64_t shares)
{
    uint64_t share = *left / shares;
    *left -= share;
    return share;
}

void native_frames_charge(struct sample *sample, enum activity activity, struct site site,
                          uint32_t around, struct charge charge)
{
    if (!native_frames_pending(sample->natives, activity)) {
        sample_charge(sample, site, charge);
        return;
    }
    const struct native_stacks *pending = &sample->natives->pending[activity];
    charge.samples = most(charge.samples, pending->ticks);
    for (uint32_t left = pending->stacks.count; left > 0; left--) {
        const struct native_stack *frames = vec_at(&pending->stacks, left - 1);
        struct charge part = charge;
        part.samples = take_share(&charge.samples, left);
        part.wall = take_share(&charge.wall, left);
        part.cpu = take_share(&charge.cpu, left);
        charge.end -= part.wall;

        struct site deeper = site;
        bool in_kernel = frames->count > 0 && place_is_in_kernel(frames->addresses[0]);
        deeper.stack = push_frames(in_kernel ? around : site.stack, frames);
        sample_charge(sample, deeper, part);
    }
    native_frames_drop(sample->natives, activity);
}
