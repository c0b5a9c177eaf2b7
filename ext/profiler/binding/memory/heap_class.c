#include "binding/memory/heap_class.h"

#include "binding/tables/tables.h"
#include "session/heap_snapshot.h"
#include "vm/graph/references.h"

static void raise_unless_done(enum walk_status status)
{
    switch (status) {
    case WALK_DONE:
        return;
    case WALK_NO_MEMORY:
        rb_raise(rb_eNoMemError, "too little memory to walk the heap");
    case WALK_NO_STACK:
        rb_raise(rb_eSysStackError, "too little stack to walk the heap");
    case WALK_RACTORS:
        rb_raise(rb_path2class("Profiler::UnsupportedError"),
                 "a Ractor has started, and would change the heap during a walk of it");
    case WALK_UNSUPPORTED:
        rb_raise(rb_path2class("Profiler::UnsupportedError"),
                 "this Ruby keeps its constants in a way that a walk of the heap cannot read");
    }
}

// Returns the Tables, and the nanoseconds for which no other thread ran.
static VALUE heap_s_snapshot(VALUE self)
{
    VALUE tables = tables_new();
    struct heap_snapshot snapshot = heap_snapshot_take(tables_profile(tables));
    raise_unless_done(snapshot.status);
    return rb_assoc_new(tables, ULL2NUM(snapshot.pause));
}

void heap_class_define(VALUE module)
{
    VALUE heap = rb_define_module_under(rb_const_get(module, rb_intern("Sampler")), "Heap");
    rb_define_const(heap, "WALKABLE", VM_LISTS_REFERENCES ? Qtrue : Qfalse);
    rb_define_singleton_method(heap, "snapshot", heap_s_snapshot, 0);
}
