#include "binding/memory/memory_totals.h"

#include "native/malloc_totals.h"
#include "os/pages.h"
#include "threads/thread_list.h"
#include "vm/gc.h"
#include "vm/objects.h"

static VALUE known(uint64_t bytes)
{
    return bytes ? ULL2NUM(bytes) : Qnil;
}

static VALUE process_bytes(VALUE klass)
{
    struct resident resident = os_resident();
    return rb_ary_new_from_args(3, known(resident.all), known(vm_gc_heap_bytes()),
                                ULL2NUM(resident.files));
}

static VALUE object_bytes(VALUE klass)
{
    struct object_bytes sums;
    return vm_weigh_objects(&sums) ? rb_assoc_new(ULL2NUM(sums.slots), ULL2NUM(sums.owned)) : Qnil;
}

static VALUE malloc_bytes(VALUE klass)
{
    struct malloc_totals totals;
    if (!malloc_totals_read(&totals)) return Qnil;
    return rb_ary_new_from_args(3, ID2SYM(rb_intern(totals.name)), ULL2NUM(totals.used),
                                ULL2NUM(totals.free));
}

static VALUE current_thread_ignored_p(VALUE klass)
{
    const struct thread *self = thread_self();
    return self && self->timer.ignored ? Qtrue : Qfalse;
}

void memory_totals_define(VALUE sampler_class)
{
    rb_define_singleton_method(sampler_class, "process_bytes", process_bytes, 0);
    rb_define_singleton_method(sampler_class, "object_bytes", object_bytes, 0);
    rb_define_singleton_method(sampler_class, "malloc_bytes", malloc_bytes, 0);
    rb_define_singleton_method(sampler_class, "current_thread_ignored?", current_thread_ignored_p,
                               0);
}
