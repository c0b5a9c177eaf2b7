#include "vm/weak.h"

#if VM_VERSION >= 303

static VALUE map;
static long last_reference;

VALUE vm_weak_add(VALUE object)
{
    if (!map) rb_global_variable(&map);
    if (!RTEST(map)) {
        map = Qnil;
        map = rb_class_new_instance(0, NULL, rb_path2class("ObjectSpace::WeakMap"));
    }
    VALUE reference = LONG2FIX(++last_reference);
    rb_funcall(map, rb_intern("[]="), 2, reference, object);
    return reference;
}

VALUE vm_weak_get(VALUE reference)
{
    return RTEST(map) ? rb_funcall(map, rb_intern("[]"), 1, reference) : Qnil;
}

void vm_weak_clear(void)
{
    if (map) map = Qnil;
}

#else

// Here a WeakMap gives each object a finalizer, whose list its copies then share, so the program's
// own finalizers could run for the wrong object. Object ids are safe until Ruby 4.0.
VALUE vm_weak_add(VALUE object)
{
    return rb_obj_id(object);
}

static VALUE look_up(VALUE reference)
{
    return rb_funcall(rb_path2class("ObjectSpace"), rb_intern("_id2ref"), 1, reference);
}

static VALUE dead(VALUE unused, VALUE error)
{
    return Qnil;
}

VALUE vm_weak_get(VALUE reference)
{
    return rb_rescue2(look_up, reference, dead, Qnil, rb_eRangeError, (VALUE)0);
}

void vm_weak_clear(void)
{
}

#endif
