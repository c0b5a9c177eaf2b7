#include "vm/graph/variables.h"

#include "vm/graph/offsets.h"
#include "vm/graph/references.h"

static long storage_in_fiber = NO_OFFSET, context_in_thread = NO_OFFSET, storage_in_context;

#if VM_HAS_FIBER_STORAGE

// Both structs are far longer than this, and have these fields within it.
enum { FIBER_PREFIX = 48 * sizeof(VALUE), THREAD_PREFIX = 16 * sizeof(VALUE) };

static VALUE never_run(RB_BLOCK_CALL_FUNC_ARGLIST(argument, data))
{
    return Qnil;
}

static void note_hash(VALUE referent, void *hash)
{
    if (RB_TYPE_P(referent, T_HASH)) *(VALUE *)hash = referent;
}

// A fiber that never ran refers to one Hash. A thread points into the middle of its running fiber.
static void find_storage(void)
{
    if (storage_in_fiber != NO_OFFSET) return;

    VALUE given = rb_hash_new(), storage = Qundef;
    rb_hash_aset(given, ID2SYM(rb_intern("profiler")), Qtrue);
    VALUE fiber = rb_fiber_new_storage(never_run, Qnil, given);
    vm_each_reference(fiber, note_hash, &storage);
    if (storage == Qundef) return;
    storage_in_fiber = offset_of_value(DATA_PTR(fiber), FIBER_PREFIX, &storage, sizeof storage);
    RB_GC_GUARD(fiber);

    uintptr_t running = (uintptr_t)DATA_PTR(rb_fiber_current());
    for (long at = 0; at < THREAD_PREFIX; at += sizeof(VALUE)) {
        long inside = (long)(word_at(DATA_PTR(rb_thread_current()), at) - running);
        if (inside <= 0 || inside > storage_in_fiber) continue;
        context_in_thread = at;
        storage_in_context = storage_in_fiber - inside;
        return;
    }
}

#else

static void find_storage(void)
{
}

#endif

static VALUE hash_at(const void *block, long offset)
{
    VALUE found = block ? word_at(block, offset) : Qnil;
    return RB_TYPE_P(found, T_HASH) ? found : Qnil;
}

VALUE vm_fiber_storage(VALUE fiber)
{
    return storage_in_fiber == NO_OFFSET ? Qnil : hash_at(DATA_PTR(fiber), storage_in_fiber);
}

VALUE vm_thread_fiber_storage(VALUE thread)
{
    if (context_in_thread == NO_OFFSET) return Qnil;
    return hash_at((void *)word_at(DATA_PTR(thread), context_in_thread), storage_in_context);
}

static void add(VALUE found, enum variable_kind kind, VALUE name, VALUE value)
{
    if (RB_SPECIAL_CONST_P(value)) return;
    rb_ary_cat(found, (VALUE[]){INT2FIX(kind), name, value}, VARIABLE_FIELDS);
}

// Ruby computes those with a sign for a name, and their English aliases, as they are read. Reading
// one of these three opens a file, calls a method of $! or warns.
static bool is_plain_global(const char *name)
{
    static const char *const ACTIVE[] = {"$FILENAME", "$ERROR_POSITION", "$IGNORECASE"};
    for (size_t index = 0; index < sizeof ACTIVE / sizeof *ACTIVE; index++)
        if (strcmp(name, ACTIVE[index]) == 0) return false;
    for (const char *at = name; *at; at++)
        if (!rb_isascii(*at)) return false;
    return rb_isalpha(name[1]) || (name[1] == '_' && name[2]);
}

static VALUE read_global(VALUE name)
{
    return rb_gv_get((const char *)name);
}

static VALUE unreadable(VALUE unused, VALUE error)
{
    return Qnil;
}

static VALUE add_globals(VALUE found)
{
    VALUE names = rb_f_global_variables();
    for (long index = 0; index < RARRAY_LEN(names); index++) {
        VALUE name = RARRAY_AREF(names, index);
        const char *text = rb_id2name(SYM2ID(name));
        if (text && is_plain_global(text))
            add(found, VARIABLE_GLOBAL, name,
                rb_rescue(read_global, (VALUE)text, unreadable, Qnil));
    }
    return Qnil;
}

static VALUE restore_warnings(VALUE verbose)
{
    return ruby_verbose = verbose;
}

static VALUE thread_method(const char *name)
{
    return rb_funcall(rb_cThread, rb_intern("instance_method"), 1, ID2SYM(rb_intern(name)));
}

static void add_threads(VALUE found)
{
    ID call = rb_intern("bind_call");
    VALUE keys = thread_method("keys"), variables = thread_method("thread_variables");
    VALUE get = thread_method("thread_variable_get");
    VALUE threads = rb_funcall(rb_cThread, rb_intern("list"), 0);
    Check_Type(threads, T_ARRAY);
    for (long index = 0; index < RARRAY_LEN(threads); index++) {
        VALUE thread = RARRAY_AREF(threads, index);
        VALUE names = rb_Array(rb_funcall(keys, call, 1, thread));
        add(found, VARIABLE_NONE, Qnil, thread);
        for (long at = 0; at < RARRAY_LEN(names); at++) {
            VALUE name = RARRAY_AREF(names, at);
            add(found, VARIABLE_FIBER_LOCAL, name, rb_thread_local_aref(thread, rb_sym2id(name)));
        }
        names = rb_Array(rb_funcall(variables, call, 1, thread));
        for (long at = 0; at < RARRAY_LEN(names); at++) {
            VALUE name = RARRAY_AREF(names, at);
            add(found, VARIABLE_THREAD, name, rb_funcall(get, call, 2, thread, name));
        }
    }
}

VALUE vm_variables(void)
{
    find_storage();
    VALUE found = rb_obj_hide(rb_ary_new());

    // Reading one that was never set warns.
    VALUE verbose = ruby_verbose;
    ruby_verbose = Qnil;
    rb_ensure(add_globals, found, restore_warnings, verbose);
    add_threads(found);
    return found;
}

// rb_struct_members would write to a subclass, and raise if that is frozen.
VALUE vm_struct_members(VALUE klass)
{
    for (; RTEST(klass); klass = rb_class_get_superclass(klass)) {
        if (!RB_TYPE_P(klass, T_CLASS)) continue;
        VALUE members = rb_attr_get(klass, rb_intern("__members__"));
        if (RB_TYPE_P(members, T_ARRAY)) return members;
    }
    return Qnil;
}
