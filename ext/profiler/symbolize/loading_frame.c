#include "symbolize/loading_frame.h"

#include "symbolize/label_sets.h"
#include "vm/naming.h"

static VALUE innermost_path(const struct context *context, const struct options *options)
{
    for (VALUE self = context->origin.scope; !NIL_P(self); self = scope_at(self)->parent) {
        const struct scope *scope = scope_at(self);
        if (label_set_shows_event(scope, context, options) && !NIL_P(scope->labels.more))
            return RARRAY_AREF(scope->labels.more, LOADED_PATH);
    }
    return Qnil;
}

static bool is_in_file(const struct profile *profile, uint32_t stack, uint32_t file)
{
    while (stack) {
        const struct stack *node = table_at(&profile->stacks, stack);
        const struct frame *frame = table_at(&profile->frames, node->frame);
        const struct function *function =
            frame->function ? table_at(&profile->functions, frame->function) : NULL;
        if (function && function->file == file) return true;
        stack = node->parent;
    }
    return false;
}

// The marks that say what a frame was waiting for, or that it was collecting, stay on top.
static bool stays_on_top(const struct node *node)
{
    return node->line == NODE_MARK && node->value >= MARK_GC && node->value <= MARK_CPU_WAIT;
}

uint32_t loading_frame_add(struct profile *profile, const struct stack_table *stacks,
                           const struct options *options, const struct entry *entry, uint32_t stack)
{
    enum { MOST_MARKS = 4 };
    const struct context *context = stack_table_context_at(stacks, entry->context);
    if (!RTEST(options->events) || context->event_kind) return stack;

    uint32_t file = vm_text(profile, innermost_path(context, options), LONGEST_PATH);
    if (!file || profile->failed || is_in_file(profile, stack, file)) return stack;

    uint32_t marks[MOST_MARKS], count = 0, under = stack, id = entry->stack;
    for (; id && under && count < MOST_MARKS && stays_on_top(stack_table_node(stacks, id));
         id = stack_table_node(stacks, id)->parent) {
        const struct stack *top = table_at(&profile->stacks, under);
        marks[count++] = top->frame;
        under = top->parent;
    }
    if (!id || !under || stack_table_node(stacks, id)->line == NODE_MARK) return stack;

    struct function function = {profile_cstring(profile, "(loading)"), file};
    struct frame frame = {.function = profile_function(profile, function)};
    stack = profile_stack(profile, under, profile_frame(profile, frame));
    while (count > 0) stack = profile_stack(profile, stack, marks[--count]);
    return stack;
}
