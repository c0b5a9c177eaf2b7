#include "binding/host_hooks.h"

#include "session/process.h"
#include "session/sampler.h"
#include "vm/jit.h"
#include "vm/ractors.h"

static VALUE main_ractor_p(VALUE klass)
{
    return vm_in_main_ractor() ? Qtrue : Qfalse;
}

static VALUE before_fork(VALUE klass)
{
    process_wait_for_others();
    return Qnil;
}

static VALUE after_fork(VALUE klass)
{
    if (vm_in_main_ractor()) sampler_after_fork();
    return Qnil;
}

static VALUE note_jit(VALUE klass, VALUE name)
{
    if (name == ID2SYM(rb_intern("YJIT")))
        jit_enable(JIT_YJIT);
    else
        jit_enable(name == ID2SYM(rb_intern("ZJIT")) ? JIT_ZJIT : JIT_MJIT);
    return Qnil;
}

static VALUE note_ractors(VALUE klass, VALUE present)
{
    if (vm_in_main_ractor()) sampler_note_ractors(RTEST(present));
    return Qnil;
}

static VALUE take_signal_back(VALUE unused)
{
    sampler_take_signal_back();
    return Qnil;
}

static VALUE lending_signal(VALUE klass)
{
    sampler_lend_signal();
    return rb_ensure(rb_yield, Qnil, take_signal_back, Qnil);
}

// In C, since a Ractor takes its location from the nearest Ruby frame.
static VALUE ractor_new(int count, const VALUE *arguments, VALUE klass)
{
    int keywords = rb_keyword_given_p();
    note_ractors(Qnil, Qtrue);
    return rb_block_call_kw(klass, rb_intern("unprofiled_new"), count, arguments, NULL, Qnil,
                            keywords);
}

void host_hooks_define(VALUE sampler_class)
{
    rb_ext_ractor_safe(true);
    rb_define_singleton_method(sampler_class, "main_ractor?", main_ractor_p, 0);
    rb_define_singleton_method(sampler_class, "before_fork", before_fork, 0);
    rb_define_singleton_method(sampler_class, "after_fork", after_fork, 0);
    rb_define_singleton_method(sampler_class, "note_jit", note_jit, 1);
    rb_define_singleton_method(sampler_class, "note_ractors", note_ractors, 1);
    rb_define_singleton_method(sampler_class, "lending_signal", lending_signal, 0);
    rb_define_method(rb_define_module_under(sampler_class, "RactorHook"), "new", ractor_new, -1);
    rb_ext_ractor_safe(false);
}
