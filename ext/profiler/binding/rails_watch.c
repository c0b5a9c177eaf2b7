// The check runs after each file is compiled. That event leaves bytecode and the JIT alone. It is
// in C because a Ruby block would be where the pending sample lands, and so be charged with the
// time of every compilation.
#include "binding/rails_watch.h"

#include <ruby/debug.h>

static VALUE callback = Qnil;

static bool rails_is_loaded(void)
{
    ID rails = rb_intern("Rails");
    return rb_const_defined_at(rb_cObject, rails) && NIL_P(rb_autoload_p(rb_cObject, rails)) &&
           rb_respond_to(rb_const_get_at(rb_cObject, rails), rb_intern("application"));
}

static void after_compile(VALUE tracepoint, void *unused)
{
    if (!rails_is_loaded()) return;

    rb_tracepoint_disable(tracepoint);
    rb_proc_call_with_block(callback, 0, NULL, Qnil);
}

// Calls the block once, when the first file is compiled after `require "rails"` has defined it.
static VALUE rails_watch_start(VALUE module)
{
    callback = rb_block_proc();
    rb_tracepoint_enable(rb_tracepoint_new(Qnil, RUBY_EVENT_SCRIPT_COMPILED, after_compile, NULL));
    return Qnil;
}

void rails_watch_define(VALUE module)
{
    rb_global_variable(&callback);
    rb_define_singleton_method(rb_define_module_under(module, "RailsWatch"), "start",
                               rails_watch_start, 0);
    rb_funcall(module, rb_intern("private_constant"), 1, ID2SYM(rb_intern("RailsWatch")));
}
