#include "symbolize/stack_names.h"

#include <ruby/thread.h>

#include "native/modules.h"
#include "native/symbols.h"
#include "vm/naming.h"

struct node_depth {
    uint32_t frames : 31; // of Ruby
    uint32_t truncated : 1;
};

static const char *const MARK_NAMES[] = {
    [MARK_GC] = "(garbage collection)",
    [MARK_MARKING] = "(marking)",
    [MARK_SWEEPING] = "(sweeping)",
    [MARK_GVL_WAIT] = "(waiting for GVL)",
    [MARK_OFF_CPU] = "(off CPU)",
    [MARK_CPU_WAIT] = "(waiting for CPU)",
    [MARK_WITHOUT_GVL] = "(without GVL)",
    [MARK_NOT_SAMPLED] = "(not sampled)",
    [MARK_TRUNCATED] = "(truncated)",
    [MARK_MORE_NATIVE] = "(more C frames)",
    [MARK_DROPPED] = "(dropped)",
    [MARK_YJIT] = " [yjit]",
    [MARK_ZJIT] = " [zjit]",
};

static bool is_mark(const struct node *node, enum mark mark)
{
    return node->line == NODE_MARK && node->value == mark;
}

static uint32_t parent_of(const struct stack_names *names, const struct node *node)
{
    return is_mark(node, MARK_GC) && !names->options->inline_gc ? 0 : node->parent;
}

// False when every stack is whole, and within the recording's depth.
static bool measure_depths(struct stack_names *names)
{
    bool any_cut = false;
    for (uint32_t id = 1; id <= table_count(&names->stacks->nodes); id++) {
        const struct node *node = stack_table_node(names->stacks, id);
        struct node_depth depth = names->depths[parent_of(names, node)];
        depth.frames += node_is_ruby(node);
        depth.truncated |= is_mark(node, MARK_TRUNCATED);
        names->depths[id] = depth;
        any_cut |= depth.truncated || (int)depth.frames > names->options->max_depth;
    }
    return any_cut;
}

bool stack_names_init(struct stack_names *names, const struct stack_table *stacks,
                      const struct options *options, struct profile *profile)
{
    *names = (struct stack_names){.stacks = stacks, .options = options, .profile = profile};
    table_init(&names->places, sizeof(uint64_t), sizeof(struct named_place), heap_allocator);
    vec_init(&names->path, sizeof(uint32_t), heap_allocator);
    size_t nodes = (size_t)table_count(&stacks->nodes) + 1;
    names->depths = calloc(nodes, sizeof *names->depths);
    names->functions = calloc((size_t)table_count(&stacks->objects) + 1, sizeof *names->functions);
    if (!names->depths || !names->functions) return false;

    if (measure_depths(names)) return (names->named = calloc(nodes, sizeof *names->named)) != NULL;

    // The block is taken over: freeing one so large makes glibc keep the next ones on its heap.
    _Static_assert(sizeof *names->named == sizeof *names->depths, "one block serves both");
    names->named = memset(names->depths, 0, nodes * sizeof *names->named);
    names->depths = NULL;
    return true;
}

void stack_names_free(struct stack_names *names)
{
    free(names->depths);
    free(names->named);
    free(names->functions);
    vec_free(&names->path);
    table_free(&names->places);
}

static bool is_wanted_place(const struct stack_names *names, const struct node *node)
{
    return node->line == NODE_NATIVE &&
           names->options->native >=
               (place_is_in_kernel(node->value) ? NATIVE_KERNEL : NATIVE_USER);
}

static bool is_named(const struct profile *profile, uint32_t frame_id, const char *prefix)
{
    const struct frame *frame = table_at(&profile->frames, frame_id);
    const struct function *function = table_at(&profile->functions, frame->function);
    struct blob name = blobs_at(&profile->strings, function->name);
    return name.length >= strlen(prefix) && memcmp(name.bytes, prefix, strlen(prefix)) == 0;
}

static bool is_collectors(const struct profile *profile, uint32_t frame)
{
    return is_named(profile, frame, "gc_") || is_named(profile, frame, "garbage_collect");
}

static void *name_places(void *argument)
{
    struct stack_names *names = argument;
    symbols_name(&names->places, names->profile);
    return names;
}

void stack_names_resolve_native(struct stack_names *names)
{
    const struct stack_table *stacks = names->stacks;
    struct profile *profile = names->profile;
    for (uint32_t id = 1; id <= table_count(&stacks->nodes); id++) {
        const struct node *node = stack_table_node(stacks, id);
        if (is_wanted_place(names, node) && !table_intern(&names->places, &node->value))
            profile->failed = true;
    }
    if (table_count(&names->places) == 0) return;

    rb_thread_call_without_gvl(name_places, names, NULL, NULL);
    for (uint32_t id = 1; id <= table_count(&names->places) && !profile->failed; id++) {
        const struct named_place *place = table_at(&names->places, id);
        names->knows_collector |= is_collectors(profile, (uint32_t)place->frame);
    }
}

static bool is_gc_phase(const struct profile *profile, uint32_t stack)
{
    uint32_t frame = stack ? ((const struct stack *)table_at(&profile->stacks, stack))->frame : 0;
    return frame && (is_named(profile, frame, MARK_NAMES[MARK_MARKING]) ||
                     is_named(profile, frame, MARK_NAMES[MARK_SWEEPING]));
}

// Under a GC phase, the code that only asked for memory is left out, where names tell it apart.
static uint32_t push_native(struct stack_names *names, uint32_t parent, const struct node *node)
{
    struct profile *profile = names->profile;
    if (!is_wanted_place(names, node) || profile->failed) return parent;

    const struct named_place *place =
        table_at(&names->places, table_find(&names->places, &node->value));
    uint32_t frame = (uint32_t)place->frame;
    if (names->knows_collector && is_gc_phase(profile, parent) && !is_collectors(profile, frame) &&
        !place_is_in_kernel(node->value))
        return parent;
    return profile_stack(profile, parent, frame);
}

uint32_t stack_names_push_mark(struct profile *profile, uint32_t parent, enum mark mark)
{
    struct function function = {.name = profile_cstring(profile, MARK_NAMES[mark])};
    struct frame frame = {.function = profile_function(profile, function)};
    return profile_stack(profile, parent, profile_frame(profile, frame));
}

// The mark is written as a line inlined into the method, which keeps the method's total whole.
static uint32_t push_jit_mark(struct profile *profile, uint32_t parent, enum mark mark)
{
    if (profile->failed) return 0;
    const struct stack *leaf = table_at(&profile->stacks, parent);
    struct frame frame = *(const struct frame *)table_at(&profile->frames, leaf->frame);
    struct function function =
        *(const struct function *)table_at(&profile->functions, frame.function);

    // Compiled code pushes and pops a C method's frame, but the method is not compiled.
    if (function.file == profile_cstring(profile, "<cfunc>")) return parent;

    struct blob name = blobs_at(&profile->strings, function.name);
    VALUE marked = rb_str_cat_cstr(rb_str_new(name.bytes, (long)name.length), MARK_NAMES[mark]);
    function.name = profile_string(profile, RSTRING_PTR(marked), (size_t)RSTRING_LEN(marked));
    RB_GC_GUARD(marked);
    frame.function = profile_function(profile, function);
    frame.inlined = 1;
    return profile_stack(profile, parent, profile_frame(profile, frame));
}

static uint32_t ruby_frame(struct stack_names *names, const struct node *node)
{
    if (node->line == NODE_LOCATION) return vm_location_frame(names->profile, node->value);

    uint32_t *function = &names->functions[table_find(&names->stacks->objects, &node->value)];
    if (*function == 0) *function = vm_function(names->profile, node->value);
    return profile_frame(names->profile, (struct frame){*function, (uint32_t)node->line});
}

static uint32_t push(struct stack_names *names, uint32_t parent, const struct node *node)
{
    struct profile *profile = names->profile;
    if (node_is_ruby(node)) return profile_stack(profile, parent, ruby_frame(names, node));
    if (node->line == NODE_NATIVE) return push_native(names, parent, node);
    if (is_mark(node, MARK_MORE_NATIVE) && !names->options->native) return parent;
    if (is_mark(node, MARK_YJIT) || is_mark(node, MARK_ZJIT))
        return push_jit_mark(profile, parent, (enum mark)node->value);
    return stack_names_push_mark(profile, parent, (enum mark)node->value);
}

uint32_t stack_names_get(struct stack_names *names, uint32_t stack, bool *truncated)
{
    const struct stack_table *stacks = names->stacks;
    struct node_depth depth = names->depths ? names->depths[stack] : (struct node_depth){0};
    uint32_t max_depth = (uint32_t)names->options->max_depth;
    uint32_t cut = depth.frames > max_depth ? depth.frames - max_depth : 0;
    *truncated = cut || depth.truncated;

    // A cut stack has another root than its prefixes have, so it cannot build on their names.
    names->path.count = 0;
    uint32_t id = stack;
    for (; id && (cut ? names->depths[id].frames > cut : !names->named[id]);
         id = parent_of(names, stack_table_node(stacks, id)))
        if (!vec_append(&names->path, &id, 1)) names->profile->failed = true;

    uint32_t named =
        cut ? stack_names_push_mark(names->profile, 0, MARK_TRUNCATED) : names->named[id];
    while (names->path.count > 0) {
        id = *(uint32_t *)vec_at(&names->path, --names->path.count);
        named = push(names, named, stack_table_node(stacks, id));
        if (!cut) names->named[id] = named;
    }
    return named;
}
