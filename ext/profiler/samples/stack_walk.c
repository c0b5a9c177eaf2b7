#include "samples/stack_walk.h"

#include "os/fault_guard.h"
#include "vm/frames.h"
#include "vm/scheduler.h"

// The signal stack is too small for these, and only the lock's holder needs them.
static VALUE *handles;
static int *lines;
static int reserved_depth;

struct reading {
    const struct thread *thread;
    int max_depth;
    bool in_jit;
    bool in_handler;
    int count; // frames kept, leaf first
    int same;  // how many, from the root, are as they were
    bool truncated;
    bool valid;
};

bool stack_walk_reserve(int max_depth)
{
    if (max_depth <= reserved_depth) return true;

    size_t count = (size_t)max_depth + 2;
    VALUE *block = realloc(handles, count * (sizeof *handles + sizeof *lines));
    if (!block) return false;
    handles = block;
    lines = (int *)(block + count);
    reserved_depth = max_depth;
    return true;
}

static struct previous_frame *frames_of(const struct previous_stack *previous)
{
    return vec_at(&previous->frames, 0);
}

static int count_same(const struct previous_stack *previous, int count)
{
    const struct previous_frame *frames = frames_of(previous);
    int limit = (int)least(previous->frames.count, (uint64_t)count), same = 0;
    for (int at = count - 1; same < limit; same++, at--)
        if (frames[same].handle != handles[at] || frames[same].line != lines[at]) break;
    return same;
}

// The handles of interned frames are pinned by the stack table, so only the others need checking.
static bool are_handles(const struct reading *reading)
{
    const struct previous_stack *previous = &reading->thread->previous;
    int known = (int)least(previous->interned, (uint64_t)reading->same);
    for (int at = reading->count - known - 1; at >= 0; at--)
        if (!vm_is_handle(handles[at])) return false;
    return !reading->in_handler || reading->count == known || vm_top_handle_is_alive(handles[0]);
}

// Changes nothing but the buffers and `reading`, so that it can be abandoned at any point.
static void read_frames(void *argument)
{
    struct reading *reading = argument;
    const struct thread *thread = reading->thread;
    VALUE target = thread == thread_self() ? Qnil : thread->value;
    int count = vm_walk(target, reading->max_depth, handles, lines);

    // Compiled code does not keep its frame's position up to date.
    if (reading->in_jit && count > 0)
        lines[0] = 0;
    else if (count > 0 && !reading->in_handler && NIL_P(target) && vm_is_handle(handles[0]))
        lines[0] = vm_top_line(handles[0], lines[0]);
    reading->truncated = count > reading->max_depth;
    reading->count = reading->truncated ? reading->max_depth : count;
    if (reading->truncated == thread->previous.truncated)
        reading->same = count_same(&thread->previous, reading->count);
    reading->valid = are_handles(reading);
}

static bool remember_frames(struct previous_stack *previous, const struct reading *reading)
{
    if (!vec_reserve(&previous->frames, (size_t)reading->count)) return false;

    struct previous_frame *frames = frames_of(previous);
    for (int index = reading->same, at = reading->count - 1 - index; at >= 0; index++, at--)
        frames[index] = (struct previous_frame){handles[at], lines[at], 0};
    previous->frames.count = (uint32_t)reading->count;
    previous->interned = (uint32_t)least(previous->interned, (uint64_t)reading->same);
    previous->truncated = reading->truncated;
    previous->scope = scope_head(reading->thread->fiber.scope);
    return true;
}

static uint32_t node_before(const struct previous_stack *previous, uint32_t index)
{
    if (index > previous->interned) return NO_ROOM;
    if (index > 0) return frames_of(previous)[index - 1].node;
    return previous->truncated ? stack_table_push_mark(&recordings.stacks, 0, MARK_TRUNCATED) : 0;
}

static uint32_t intern_frames(struct previous_stack *previous)
{
    uint32_t node = node_before(previous, previous->interned);
    for (; previous->interned < previous->frames.count; previous->interned++) {
        struct previous_frame *frame = &frames_of(previous)[previous->interned];
        node = stack_table_push(&recordings.stacks, node, frame->line > 0 ? frame->line : 0,
                                frame->handle);
        if (node == NO_ROOM) break;
        frame->node = node;
    }
    return node;
}

static bool read_thread(struct thread *thread, struct reading *reading)
{
    if (thread->previous.generation != recordings.generation) {
        thread->previous.generation = recordings.generation;
        thread->previous.interned = 0;
    }
    return fault_guard_run(read_frames, reading) && reading->valid;
}

static bool only_moved(const struct previous_stack *previous, const struct reading *reading)
{
    return reading->same < reading->count && (uint32_t)reading->same < previous->frames.count &&
           frames_of(previous)[reading->same].handle == handles[reading->count - 1 - reading->same];
}

enum walk_result stack_walk(struct thread *thread, int max_depth, enum jit jit, bool in_handler,
                            struct walk *walk)
{
    struct previous_stack *previous = &thread->previous;
    struct reading reading = {thread, max_depth, jit != JIT_NONE, in_handler};
    if (!read_thread(thread, &reading)) return WALK_ABANDONED;
    if (reading.count == 0) return WALK_EMPTY;

    *walk = (struct walk){NO_ROOM, NO_ROOM, only_moved(previous, &reading) ? reading.same : -1,
                          previous->scope};
    if (!remember_frames(previous, &reading)) return WALKED;

    walk->stack = intern_frames(previous);
    walk->shared = node_before(previous, (uint32_t)reading.same);
    if (jit != JIT_NONE)
        walk->stack = stack_table_push_mark(&recordings.stacks, walk->stack,
                                            jit == JIT_ZJIT ? MARK_ZJIT : MARK_YJIT);
    return WALKED;
}

// A thread that has switched fibers has a Fiber object for each, so this never allocates one.
bool stack_walk_is_between_fibers(const struct thread *thread)
{
    return thread->fiber.value && thread->fiber.value != rb_fiber_current();
}

bool stack_walk_own(const struct sample *sample, struct thread *thread, struct walk *walk)
{
    return vm_has_stack() && !stack_walk_is_between_fibers(thread) &&
           stack_walk(thread, sample->max_depth, JIT_NONE, false, walk) == WALKED;
}

void stack_walk_remember(struct thread *thread, int max_depth)
{
    struct reading reading = {.thread = thread, .max_depth = max_depth};
    if (read_thread(thread, &reading)) remember_frames(&thread->previous, &reading);
}

uint32_t stack_walk_shared(const struct thread *thread, const struct walk *walk)
{
    if (walk->shared_end < 0 || walk->shared == NO_ROOM) return walk->shared;
    VALUE handle = frames_of(&thread->previous)[walk->shared_end].handle;
    return stack_table_push(&recordings.stacks, walk->shared, 0, handle);
}

struct site stack_walk_shared_site(const struct sample *sample, const struct thread *thread,
                                   const struct walk *walk)
{
    struct site site = sample_site(sample, stack_walk_shared(thread, walk));
    site.origin = scope_common(site.origin, walk->previous_scope);
    return site;
}

uint32_t stack_walk_backtrace(VALUE locations, int max_depth)
{
    long count = RB_TYPE_P(locations, T_ARRAY) ? RARRAY_LEN(locations) : 0;
    if (count == 0) return stack_table_push_mark(&recordings.stacks, 0, MARK_NOT_SAMPLED);

    uint32_t node =
        count > max_depth ? stack_table_push_mark(&recordings.stacks, 0, MARK_TRUNCATED) : 0;
    for (long at = (count > max_depth ? max_depth : count) - 1; at >= 0; at--)
        node =
            stack_table_push(&recordings.stacks, node, NODE_LOCATION, RARRAY_AREF(locations, at));
    return node;
}
