#include "heap/heap_walk.h"

#include "heap/roots.h"
#include "os/clock.h"
#include "vm/frames.h"
#include "vm/graph/references.h"
#include "vm/graph/variables.h"
#include "vm/objects.h"
#include "vm/ractors.h"

enum { SHORTCUTS = 8192 };

// Where a class or a variable led from a path before. Most objects are like one just seen.
struct shortcut {
    VALUE key;
    uint32_t from;
    uint32_t to;
};

struct wanted {
    uint64_t object;
    struct finding finding;
};

struct walker {
    struct frontier frontier;
    struct heap_walk *result;
    struct table wanted;
    VALUE wanted_list, variables;
    long wanted_count;
    VALUE vm_class;
    VALUE struct_class, members; // the last that was seen
    VALUE last_class;            // that was claimed
    uint32_t path;               // of the object whose references are being listed
    bool was_disabled;
    struct shortcut shortcuts[SHORTCUTS];
};

static struct shortcut *shortcut_for(struct walker *walker, uint32_t from, VALUE key)
{
    struct shortcut *shortcut = &walker->shortcuts[hash_mix(from, key * 4099) % SHORTCUTS];
    if (shortcut->key != key || shortcut->from != from) *shortcut = (struct shortcut){key, from};
    return shortcut;
}

static void reach(VALUE referent, void *data)
{
    struct walker *walker = data;
    if (referent != walker->last_class && frontier_claim(&walker->frontier, referent))
        object_queue_push(&walker->frontier.queues[TURN_DATA], referent, walker->path);
}

// Ruby keeps some values under names that no code can write, and those get no step. Keys have a
// tag in their low bits, which a class has clear.
static void reach_named(struct walker *walker, const char *prefix, ID id, VALUE value)
{
    struct frontier *frontier = &walker->frontier;
    if (!frontier_claim(frontier, value)) return;

    struct shortcut *shortcut = shortcut_for(walker, walker->path, id << 2 | (*prefix ? 2 : 1));
    if (shortcut->to == 0) {
        VALUE name = rb_id2str(id);
        shortcut->to = walker->path;
        if (name && (*prefix || RSTRING_PTR(name)[0] == '@'))
            shortcut->to =
                paths_extend(frontier->paths, walker->path,
                             steps_variable(&frontier->steps, walker->path, prefix, name));
    }
    object_queue_push(&frontier->queues[TURN_DATA], value, shortcut->to);
}

static int reach_variable(ID id, VALUE value, st_data_t walker)
{
    reach_named((struct walker *)walker, "", id, value);
    return ST_CONTINUE;
}

static void reach_members(struct walker *walker, VALUE object, VALUE klass)
{
    if (klass != walker->struct_class) walker->members = vm_struct_members(klass);
    walker->struct_class = klass;
    VALUE members = walker->members;
    long count = NIL_P(members) ? 0 : (long)least(RARRAY_LEN(members), RSTRUCT_LEN(object));
    for (long index = 0; index < count; index++) {
        VALUE member = RARRAY_AREF(members, index), value = RSTRUCT_GET(object, (int)index);
        if (!RB_SPECIAL_CONST_P(value) && SYMBOL_P(member))
            reach_named(walker, ".", rb_sym2id(member), value);
    }
}

static void reach_constants(struct walker *walker, VALUE module)
{
    struct frontier *frontier = &walker->frontier;
    frontier->paths->names.failed |= !vm_constants_of(module, &frontier->constants);
    for (uint32_t index = 0; index < frontier->constants.count; index++) {
        const struct constant *constant = vec_at(&frontier->constants, index);
        if (frontier_claim(frontier, constant->value))
            frontier_add(frontier, constant->value, walker->path,
                         steps_variable(&frontier->steps, walker->path, "::", constant->name));
    }
}

static void put_off(struct walker *walker, enum turn turn, VALUE object, uint32_t path)
{
    object_queue_push(&walker->frontier.queues[turn], object, path);
}

// A thread's own fiber is an object only once something has asked for it, so it is left out.
static void put_off_stack(struct walker *walker, VALUE owner)
{
    struct frontier *frontier = &walker->frontier;
    struct paths *paths = frontier->paths;
    uint32_t step = steps_variable(&frontier->steps, walker->path, "(stack)", Qnil);
    const struct path *path = path_at(paths, walker->path);
    bool of_thread = step && path->parent && path_at(paths, path->parent)->parent == path->root &&
                     path_at(paths, path->parent)->step == step;
    put_off(walker, TURN_STACKS, owner,
            of_thread ? path->parent : paths_extend(paths, walker->path, step));
}

static void count(struct walker *walker, VALUE object, uint32_t id)
{
    struct path *path = path_at(walker->frontier.paths, id);
    size_t bytes = vm_size_of(object);
    path->objects++;
    path->bytes += bytes;

    uint32_t wanted =
        table_count(&walker->wanted) ? table_find(&walker->wanted, &(uint64_t){object}) : 0;
    if (wanted)
        ((struct wanted *)table_at(&walker->wanted, wanted))->finding = (struct finding){id, bytes};
}

static uint32_t path_to(struct walker *walker, VALUE object, VALUE klass, uint32_t from)
{
    struct paths *paths = walker->frontier.paths;
    struct steps *steps = &walker->frontier.steps;
    enum ruby_value_type type = RB_BUILTIN_TYPE(object);
    if (type == T_CLASS || type == T_MODULE)
        return paths_extend(paths, from, steps_module(steps, object, STEP_OBJECT));
    if (type == T_DATA && RTEST(rb_obj_is_proc(object)))
        return paths_extend(paths, from, steps_proc(steps, object, klass));

    struct shortcut *shortcut = shortcut_for(walker, from, klass);
    if (shortcut->to == 0)
        shortcut->to = paths_extend(
            paths, from, steps_instance(steps, klass, type == T_ARRAY || type == T_HASH));
    return shortcut->to;
}

// The VM's own objects are no step, and are not counted. But a hidden String, Array or Hash has the
// program's data, as a Queue's items, so its bytes go to its holder.
static void visit_internal(struct walker *walker, VALUE object, uint32_t from)
{
    enum ruby_value_type type = RB_BUILTIN_TYPE(object);
    if (type == T_STRING || type == T_ARRAY || type == T_HASH)
        path_at(walker->frontier.paths, from)->bytes += vm_size_of(object);

    walker->path = from;
    if (type == T_CLASS) rb_ivar_foreach(object, reach_variable, (st_data_t)walker);
    if (type == T_CLASS || type == T_ICLASS || vm_is_handle(object))
        put_off(walker, TURN_CODE, object, from);
    else
        vm_each_reference(object, reach, walker);
}

static void reach_from_data(struct walker *walker, VALUE object)
{
    bool is_fiber = RTEST(rb_obj_is_fiber(object));
    if (is_fiber)
        roots_add_fiber_storage(&walker->frontier, vm_fiber_storage(object), walker->path);
    if (is_fiber || RTEST(rb_obj_is_kind_of(object, rb_cThread)))
        put_off_stack(walker, object);
    else
        vm_each_reference(object, reach, walker);
}

// Named references come first, so that the rest are those with no name.
static void visit(struct walker *walker, VALUE object, uint32_t from)
{
    enum ruby_value_type type = RB_BUILTIN_TYPE(object);
    if (type == T_NONE || type == T_ZOMBIE || type == T_MOVED || type == T_NODE) return;

    VALUE klass = vm_class_of(object);
    if (NIL_P(klass) || klass == walker->vm_class || vm_is_singleton_class(object)) {
        if (from) visit_internal(walker, object, from);
        return;
    }
    walker->path = path_to(walker, object, klass, from);
    if (walker->path == 0) return;
    count(walker, object, walker->path);
    reach(RBASIC_CLASS(object), walker);
    walker->last_class = RBASIC_CLASS(object);
    rb_ivar_foreach(object, reach_variable, (st_data_t)walker);

    switch (type) {
    case T_OBJECT:
        return;
    case T_CLASS:
    case T_MODULE:
        reach_constants(walker, object);
        put_off(walker, TURN_CODE, object, walker->path);
        return;
    case T_DATA:
        reach_from_data(walker, object);
        return;
    case T_STRUCT:
        reach_members(walker, object, klass);
        break;
    default:
        break;
    }
    vm_each_reference(object, reach, walker);
}

// Empties the queues up to `last`, always taking from the earliest.
static void drain(struct walker *walker, enum turn last)
{
    struct frontier *frontier = &walker->frontier;
    for (enum turn turn = TURN_DATA; turn <= last && !frontier_failed(frontier);) {
        uintptr_t object;
        uint32_t path;
        if (!object_queue_take(&frontier->queues[turn], &object, &path)) {
            turn++;
        } else if (turn == TURN_DATA) {
            visit(walker, object, path);
        } else {
            walker->path = path;
            vm_each_reference(object, reach, walker);
            turn = TURN_DATA;
        }
    }
}

static void count_root_modules(struct walker *walker)
{
    struct frontier *frontier = &walker->frontier;
    for (uint32_t index = 0; index < frontier->modules.count; index++) {
        VALUE module = *(VALUE *)vec_at(&frontier->modules, index);
        uint32_t step = steps_module(&frontier->steps, module, STEP_ROOT);
        uint32_t path = paths_extend(frontier->paths, 0, step);
        if (path == 0) return;
        count(walker, module, path);
        put_off(walker, TURN_CODE, module, path);
    }
}

// Addresses are taken only now that nothing can move.
static bool note_wanted(struct walker *walker)
{
    for (long index = 0; index < walker->wanted_count; index++)
        if (!table_intern(&walker->wanted, &(uint64_t){RARRAY_AREF(walker->wanted_list, index)}))
            return false;
    walker->result->findings =
        calloc((size_t)walker->wanted_count + 1, sizeof *walker->result->findings);
    return walker->result->findings != NULL;
}

static void report_wanted(struct walker *walker)
{
    for (long index = 0; index < walker->wanted_count; index++) {
        uint64_t object = RARRAY_AREF(walker->wanted_list, index);
        const struct wanted *wanted =
            table_at(&walker->wanted, table_find(&walker->wanted, &object));
        walker->result->findings[index] = wanted->finding;
    }
}

static VALUE walk_all(VALUE argument)
{
    struct walker *walker = (struct walker *)argument;
    struct frontier *frontier = &walker->frontier;
    if (!note_wanted(walker)) return Qfalse;
    frontier_claim(frontier, walker->wanted_list);
    frontier_claim(frontier, walker->variables);

    roots_add_named(frontier, walker->variables);
    count_root_modules(walker);
    drain(walker, TURN_CODE);
    roots_add_unnamed(frontier, false);
    drain(walker, TURN_STACKS);
    roots_add_unnamed(frontier, true);
    drain(walker, TURN_STACKS);
    report_wanted(walker);
    return frontier_failed(frontier) ? Qfalse : Qtrue;
}

static VALUE no_memory(VALUE unused, VALUE error)
{
    return Qfalse;
}

static VALUE try_to_walk(VALUE walker)
{
    return rb_rescue2(walk_all, walker, no_memory, Qnil, rb_eNoMemError, (VALUE)0);
}

static VALUE end_walk(VALUE argument)
{
    struct walker *walker = (struct walker *)argument;
    struct frontier *frontier = &walker->frontier;
    for (enum turn turn = 0; turn < TURNS; turn++) object_queue_free(&frontier->queues[turn]);
    object_set_free(&frontier->reached);
    steps_free(&frontier->steps);
    table_free(&frontier->paths->links);
    vec_free(&frontier->modules);
    vec_free(&frontier->constants);
    table_free(&walker->wanted);
    if (!walker->was_disabled) rb_gc_enable();
    free(walker);
    return Qnil;
}

static void begin_walk(struct walker *walker, struct heap_walk *walk)
{
    struct frontier *frontier = &walker->frontier;
    walk->begun = true;
    paths_init(&walk->paths);
    walker->result = walk;
    frontier->paths = &walk->paths;
    steps_init(&frontier->steps, &walk->paths);
    object_set_init(&frontier->reached);
    vec_init(&frontier->modules, sizeof(VALUE), heap_allocator);
    vec_init(&frontier->constants, sizeof(struct constant), heap_allocator);
    table_init(&walker->wanted, sizeof(uint64_t), sizeof(struct wanted), heap_allocator);

    // This ends any collection under way, so that no word on a stack leads to a half-swept object.
    walker->was_disabled = RTEST(rb_gc_disable());
}

enum walk_status heap_walk_run(struct heap_walk *walk, VALUE wanted, long wanted_count)
{
    if (!VM_LISTS_REFERENCES || !vm_constants_prepare()) return WALK_UNSUPPORTED;
    if (vm_has_other_ractors()) return WALK_RACTORS;
    // An overflow while Ruby lists references would leave its collector calling us.
    if (ruby_stack_check()) return WALK_NO_STACK;
    VALUE vm_class = rb_path2class("RubyVM");
    VALUE variables = vm_variables();
    if (vm_has_other_ractors()) return WALK_RACTORS;

    struct walker *walker = calloc(1, sizeof *walker);
    if (!walker) return WALK_NO_MEMORY;
    uint64_t start = clock_now();
    begin_walk(walker, walk);
    walker->wanted_list = wanted;
    walker->wanted_count = wanted_count;
    walker->variables = variables;
    walker->vm_class = vm_class;
    VALUE done = rb_ensure(try_to_walk, (VALUE)walker, end_walk, (VALUE)walker);
    walk->pause = clock_now() - start;
    RB_GC_GUARD(wanted);
    RB_GC_GUARD(variables);
    RB_GC_GUARD(vm_class);
    return RTEST(done) ? WALK_DONE : WALK_NO_MEMORY;
}

void heap_walk_free(struct heap_walk *walk)
{
    if (walk->begun) paths_free(&walk->paths);
    free(walk->findings);
    *walk = (struct heap_walk){0};
}
