#include "samples/stack_walk.h"

#include "os/clock.h"
#include "os/fault_guard.h"
#include "os/pages.h"
#include "vm/frames.h"

struct step {
    VALUE handle;
    int32_t line;
    uint32_t node;
};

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

bool stacks_reserve(int max_depth)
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

void trail_init(struct trail *trail)
{
    *trail = (struct trail){.scope = Qnil};
    vec_init(&trail->steps, sizeof(struct step), pages_allocator);
}

static struct step *steps_of(const struct trail *trail)
{
    return vec_at(&trail->steps, 0);
}

static int count_same(const struct trail *trail, int count)
{
    const struct step *steps = steps_of(trail);
    int limit = (int)least(trail->steps.count, (uint64_t)count), same = 0;
    for (int at = count - 1; same < limit; same++, at--)
        if (steps[same].handle != handles[at] || steps[same].line != lines[at]) break;
    return same;
}

// The handles of interned steps are pinned by the stack table, so only the others need checking.
static bool are_handles(const struct reading *reading)
{
    const struct trail *trail = &reading->thread->trail;
    int known = (int)least(trail->interned, (uint64_t)reading->same);
    for (int at = reading->count - known - 1; at >= 0; at--)
        if (!vm_is_handle(handles[at])) return false;
    return true;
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
    if (reading->truncated == thread->trail.truncated)
        reading->same = count_same(&thread->trail, reading->count);
    reading->valid = are_handles(reading);
}

static bool update_trail(struct trail *trail, const struct reading *reading)
{
    if (!vec_reserve(&trail->steps, (size_t)reading->count)) return false;

    struct step *steps = steps_of(trail);
    for (int index = reading->same, at = reading->count - 1 - index; at >= 0; index++, at--)
        steps[index] = (struct step){handles[at], lines[at], 0};
    trail->steps.count = (uint32_t)reading->count;
    trail->interned = (uint32_t)least(trail->interned, (uint64_t)reading->same);
    trail->truncated = reading->truncated;
    trail->scope = scope_head(reading->thread->scope);
    return true;
}

static uint32_t node_before(const struct trail *trail, uint32_t index)
{
    if (index > trail->interned) return NO_ROOM;
    if (index > 0) return steps_of(trail)[index - 1].node;
    return trail->truncated ? stack_table_push_mark(&recordings.stacks, 0, MARK_TRUNCATED) : 0;
}

static uint32_t intern_trail(struct trail *trail)
{
    uint32_t node = node_before(trail, trail->interned);
    for (; trail->interned < trail->steps.count; trail->interned++) {
        struct step *step = &steps_of(trail)[trail->interned];
        node = stack_table_push(&recordings.stacks, node, step->line > 0 ? step->line : 0,
                                step->handle);
        if (node == NO_ROOM) break;
        step->node = node;
    }
    return node;
}

static bool read_thread(struct thread *thread, struct reading *reading)
{
    if (thread->trail.generation != recordings.generation) {
        thread->trail.generation = recordings.generation;
        thread->trail.interned = 0;
    }
    return fault_guard_run(read_frames, reading) && reading->valid;
}

static bool only_moved(const struct trail *trail, const struct reading *reading)
{
    return reading->same < reading->count && (uint32_t)reading->same < trail->steps.count &&
           steps_of(trail)[reading->same].handle == handles[reading->count - 1 - reading->same];
}

enum walk_result stacks_walk(struct thread *thread, int max_depth, enum mark jit, bool in_handler,
                             struct walk *walk)
{
    struct trail *trail = &thread->trail;
    struct reading reading = {thread, max_depth, jit != MARK_NONE, in_handler};
    if (!read_thread(thread, &reading)) return WALK_ABANDONED;
    if (reading.count == 0) return WALK_EMPTY;

    *walk = (struct walk){NO_ROOM, NO_ROOM, only_moved(trail, &reading) ? reading.same : -1,
                          trail->scope};
    if (!update_trail(trail, &reading)) return WALKED;

    walk->stack = intern_trail(trail);
    walk->shared = node_before(trail, (uint32_t)reading.same);
    if (jit != MARK_NONE) walk->stack = stack_table_push_mark(&recordings.stacks, walk->stack, jit);
    return WALKED;
}

void stacks_remember(struct thread *thread, int max_depth)
{
    struct reading reading = {.thread = thread, .max_depth = max_depth};
    if (read_thread(thread, &reading)) update_trail(&thread->trail, &reading);
}

uint32_t stacks_shared(const struct thread *thread, const struct walk *walk)
{
    if (walk->shared_end < 0 || walk->shared == NO_ROOM) return walk->shared;
    VALUE handle = steps_of(&thread->trail)[walk->shared_end].handle;
    return stack_table_push(&recordings.stacks, walk->shared, 0, handle);
}

uint32_t stacks_from_backtrace(VALUE locations, int max_depth)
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
