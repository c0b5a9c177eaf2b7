#include "vm/dispatch.h"

#include "vm/vm.h"

static void (*observer)(const void *inner_return, const void *outer_return);
static const void *volatile outer_return;

#define OBSERVE() observer(__builtin_return_address(0), outer_return)

static VALUE take_none(VALUE self)
{
    OBSERVE();
    return self;
}

static VALUE take_one(VALUE self, VALUE argument)
{
    OBSERVE();
    return argument;
}

static VALUE take_any(int count, const VALUE *arguments, VALUE self)
{
    OBSERVE();
    return INT2FIX(count);
}

// Each call site runs twice, since the first call takes another path, to fill its cache.
__attribute__((noinline)) static void call_all(VALUE probe)
{
    outer_return = __builtin_return_address(0);
    rb_funcall(probe, rb_intern("none"), 0);
    rb_funcall(
        probe, rb_intern("instance_eval"), 1,
        rb_str_new_cstr("n = 0; while (n += 1) < 3; none; one(n); any(n); any(*[n]) {}; end"));
    outer_return = NULL;
}

void vm_show_dispatch(void (*observe)(const void *inner_return, const void *outer_return))
{
    VALUE probe = rb_obj_alloc(rb_cObject);
    rb_define_singleton_method(probe, "none", take_none, 0);
    rb_define_singleton_method(probe, "one", take_one, 1);
    rb_define_singleton_method(probe, "any", take_any, -1);
    observer = observe;
    call_all(probe);
    RB_GC_GUARD(probe);
}
