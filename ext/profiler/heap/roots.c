#include "heap/roots.h"

#include "vm/graph/references.h"
#include "vm/graph/variables.h"

static void add_module(struct frontier *frontier, VALUE module)
{
    if (frontier_claim(frontier, module) && !vec_append(&frontier->modules, &module, 1))
        frontier->paths->names.failed = true;
}

// It has the main script's local variables, which are no more lasting than a stack's.
static bool is_toplevel_binding(VALUE module, const struct constant *constant)
{
    static const char NAME[] = "TOPLEVEL_BINDING";
    return module == rb_cObject && RSTRING_LEN(constant->name) == sizeof NAME - 1 &&
           memcmp(RSTRING_PTR(constant->name), NAME, sizeof NAME - 1) == 0;
}

static void add_constant(struct frontier *frontier, VALUE module, const struct constant *constant)
{
    struct steps *steps = &frontier->steps;
    VALUE value = constant->value;
    if (vm_is_module(value) && RTEST(rb_class_path_cached(value))) {
        steps_note_module(steps, value, constant);
        add_module(frontier, value);
        return;
    }
    if (!frontier_claim(frontier, value)) return;

    bool top = module == rb_cObject;
    struct place place = constant->file ? steps_place_of(steps, constant) : (struct place){0};
    uint32_t step = steps_root(steps, top ? Qnil : module, top ? "" : "::", constant->name, place);
    if (is_toplevel_binding(module, constant))
        object_queue_push(&frontier->queues[TURN_STACKS], value,
                          paths_extend(frontier->paths, 0, step));
    else
        frontier_add(frontier, value, 0, step);
}

struct owner {
    struct frontier *frontier;
    VALUE module;
    uint32_t path;
    bool shared; // whether it is the turn of class variables
};

// Class variables are among these, as is what Ruby keeps under names with no `@`.
static int add_module_variable(ID id, VALUE value, st_data_t data)
{
    const struct owner *owner = (const struct owner *)data;
    struct steps *steps = &owner->frontier->steps;
    VALUE name = rb_id2str(id);
    bool wanted =
        name && RSTRING_PTR(name)[0] == '@' && (RSTRING_PTR(name)[1] == '@') == owner->shared;
    if (wanted && frontier_claim(owner->frontier, value)) {
        struct place place = steps_module_place(steps, owner->module);
        frontier_add(owner->frontier, value, 0, steps_root(steps, owner->module, " ", name, place));
    }
    return ST_CONTINUE;
}

static void add_module_variables(struct frontier *frontier, bool shared)
{
    for (uint32_t index = 0; index < frontier->modules.count; index++) {
        struct owner owner = {frontier, *(VALUE *)vec_at(&frontier->modules, index),
                              .shared = shared};
        rb_ivar_foreach(owner.module, add_module_variable, (st_data_t)&owner);
    }
}

static void add_modules(struct frontier *frontier)
{
    add_module(frontier, rb_cObject);
    for (uint32_t index = 0; index < frontier->modules.count; index++) {
        VALUE module = *(VALUE *)vec_at(&frontier->modules, index);
        frontier->paths->names.failed |= !vm_constants_of(module, &frontier->constants);
        for (uint32_t at = 0; at < frontier->constants.count; at++)
            add_constant(frontier, module, vec_at(&frontier->constants, at));
    }
    add_module_variables(frontier, false);
    add_module_variables(frontier, true);
}

static int add_stored(VALUE key, VALUE value, VALUE data)
{
    const struct owner *owner = (const struct owner *)data;
    struct frontier *frontier = owner->frontier;
    enum step_kind kind = owner->path ? STEP_VARIABLE : STEP_ROOT;
    if (frontier_claim(frontier, value))
        frontier_add(frontier, value, owner->path,
                     steps_key(&frontier->steps, kind, "Fiber[:%s]", key));
    return ST_CONTINUE;
}

void roots_add_fiber_storage(struct frontier *frontier, VALUE storage, uint32_t from)
{
    if (!NIL_P(storage))
        rb_hash_foreach(storage, add_stored, (VALUE) & (struct owner){frontier, Qnil, from});
}

static bool is_rubys_global(VALUE name)
{
    static const char *const NAMES[] = {"$LOAD_PATH", "$LOADED_FEATURES", "$PROGRAM_NAME",
                                        "$stdin",     "$stdout",          "$stderr"};
    for (size_t index = 0; index < sizeof NAMES / sizeof *NAMES; index++)
        if (strcmp(RSTRING_PTR(name), NAMES[index]) == 0) return true;
    return false;
}

static uint32_t variable_step(struct steps *steps, enum variable_kind kind, VALUE symbol)
{
    if (kind == VARIABLE_FIBER_LOCAL)
        return steps_key(steps, STEP_ROOT, "Thread.current[:%s]", symbol);
    if (kind == VARIABLE_THREAD)
        return steps_key(steps, STEP_ROOT, "Thread.current.thread_variable_get(:%s)", symbol);

    VALUE name = rb_sym2str(symbol);
    struct place place = {is_rubys_global(name) ? steps->in_c : 0};
    return steps_root(steps, Qnil, "", name, place);
}

// Takes either the threads or their variables.
static void add_variables(struct frontier *frontier, VALUE variables, bool threads)
{
    for (long at = 0; at < RARRAY_LEN(variables); at += VARIABLE_FIELDS) {
        enum variable_kind kind = FIX2INT(RARRAY_AREF(variables, at + VARIABLE_KIND));
        VALUE name = RARRAY_AREF(variables, at + VARIABLE_NAME);
        VALUE value = RARRAY_AREF(variables, at + VARIABLE_VALUE);
        if (kind == VARIABLE_NONE && !threads)
            roots_add_fiber_storage(frontier, vm_thread_fiber_storage(value), 0);
        if ((kind == VARIABLE_NONE) != threads || !frontier_claim(frontier, value)) continue;

        if (threads)
            object_queue_push(&frontier->queues[TURN_DATA], value, 0);
        else
            frontier_add(frontier, value, 0, variable_step(&frontier->steps, kind, name));
    }
}

// A living thread needs no holder, so it comes before any that it has.
void roots_add_named(struct frontier *frontier, VALUE variables)
{
    add_variables(frontier, variables, true);
    add_modules(frontier);
    add_variables(frontier, variables, false);
}

struct unnamed {
    struct frontier *frontier;
    uint32_t paths[VM_ROOTS]; // 0 for those that are not wanted now
};

static void add_unnamed(enum vm_root root, VALUE object, void *data)
{
    const struct unnamed *unnamed = data;
    if (unnamed->paths[root] && frontier_claim(unnamed->frontier, object))
        object_queue_push(&unnamed->frontier->queues[TURN_DATA], object, unnamed->paths[root]);
}

void roots_add_unnamed(struct frontier *frontier, bool machine_stack)
{
    static const char *const NAMES[VM_ROOTS] = {
        [VM_ROOT_OTHER] = "(Ruby and C extensions)",
        [VM_ROOT_GLOBAL] = "(global variables)",
        [VM_ROOT_AT_EXIT] = "(at_exit)",
        [VM_ROOT_FINALIZER] = "(finalizers)",
        [VM_ROOT_MACHINE_STACK] = "(machine stack)",
    };
    struct unnamed unnamed = {frontier};
    for (enum vm_root root = 0; root < VM_ROOTS; root++) {
        if ((root == VM_ROOT_MACHINE_STACK) != machine_stack) continue;
        uint32_t step = steps_root(&frontier->steps, Qnil, NAMES[root], Qnil, (struct place){0});
        unnamed.paths[root] = paths_extend(frontier->paths, 0, step);
    }
    vm_each_root(add_unnamed, &unnamed);
}
