#include "native/unwind.h"

#ifdef HAVE_LOCK_FREE_UNWINDER

#include <unwind.h>

enum { MOST_BOUNDARIES = 64, MOST_HANDLER_FRAMES = 16 };

static uintptr_t boundaries[MOST_BOUNDARIES];
static volatile unsigned boundary_count;

static bool is_boundary(uintptr_t function)
{
    for (unsigned index = 0; index < boundary_count; index++)
        if (boundaries[index] == function) return true;
    return false;
}

bool unwind_is_available(void)
{
    return true;
}

// libgcc takes its argument for a return address, and looks one byte before it.
uintptr_t unwind_function_start(uintptr_t address)
{
    return (uintptr_t)_Unwind_FindEnclosingFunction((void *)(address + 1));
}

struct lesson {
    uintptr_t first;
    uintptr_t end;
    bool begun;
};

static _Unwind_Reason_Code learn_frame(struct _Unwind_Context *context, void *argument)
{
    struct lesson *lesson = argument;
    uintptr_t address = _Unwind_GetIP(context);
    if (address == lesson->end && lesson->begun) return _URC_END_OF_STACK;

    lesson->begun |= address == lesson->first;
    uintptr_t function = lesson->begun ? unwind_function_start(address - 1) : 0;
    if (function && !is_boundary(function) && boundary_count < MOST_BOUNDARIES) {
        boundaries[boundary_count] = function;
        boundary_count++;
    }
    return _URC_NO_REASON;
}

void unwind_learn_boundaries(const void *inner_return, const void *outer_return)
{
    struct lesson lesson = {(uintptr_t)inner_return, (uintptr_t)outer_return};
    _Unwind_Backtrace(learn_frame, &lesson);
}

struct climb {
    uintptr_t pc;
    struct native_stack *stack;
    uintptr_t last_function;
    unsigned skipped;
};

static _Unwind_Reason_Code gather_frame(struct _Unwind_Context *context, void *argument)
{
    struct climb *climb = argument;
    struct native_stack *stack = climb->stack;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (stack->count == 0 && !(was_interrupted && address == climb->pc))
        return ++climb->skipped < MOST_HANDLER_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
    if (address == 0) return _URC_END_OF_STACK;
    if (!was_interrupted) address--;

    // For a frame with no unwind data, the context still names the previous frame's function.
    uintptr_t function = _Unwind_GetRegionStart(context);
    if (stack->count > 0 && function == climb->last_function)
        function = unwind_function_start(address);
    if (function == 0 || is_boundary(function)) return _URC_END_OF_STACK;
    if (stack->count == MOST_NATIVE_FRAMES) {
        stack->truncated = true;
        return _URC_END_OF_STACK;
    }
    stack->addresses[stack->count++] = address;
    climb->last_function = function;
    return _URC_NO_REASON;
}

void unwind_from(uintptr_t pc, struct native_stack *stack)
{
    uintptr_t function = unwind_function_start(pc);
    if (is_boundary(function)) return;

    if (function) _Unwind_Backtrace(gather_frame, &(struct climb){pc, stack});
    if (stack->count == 0) stack->addresses[stack->count++] = pc;
}

#else

bool unwind_is_available(void)
{
    return false;
}

uintptr_t unwind_function_start(uintptr_t address)
{
    return 0;
}

void unwind_learn_boundaries(const void *inner_return, const void *outer_return)
{
}

void unwind_from(uintptr_t pc, struct native_stack *stack)
{
    stack->addresses[stack->count++] = pc;
}

#endif
