// They are in C because require_relative, and `warn` with `uplevel:`, go by the nearest Ruby frame.
// A file is named once it has loaded, since to resolve it first would search the load path twice.
#include "binding/load_hooks.h"

#include "binding/events.h"

static VALUE listener = Qnil, last_counted = Qnil;

struct load {
    VALUE self;
    ID original;
    int count;
    const VALUE *arguments;
    bool is_feature; // as against a file given to `load`
    struct running_event *event;
};

static VALUE call_original(const struct load *load)
{
    return rb_funcallv(load->self, load->original, load->count, load->arguments);
}

static VALUE last_feature(void)
{
    return rb_ary_entry(rb_gv_get("$LOADED_FEATURES"), -1);
}

// A file that passes through two of the hooks is counted by the inner one.
static void name_event(const struct load *load, VALUE file)
{
    bool counted = load->is_feature && file == last_counted;
    if (load->is_feature) last_counted = file;

    struct running_event *event = load->event;
    VALUE described = rb_funcall(listener, rb_intern("describe"), 1, file);
    if (!RB_TYPE_P(described, T_ARRAY) || !event->open.identity) return;

    VALUE loaded = rb_assoc_new(rb_ary_entry(described, 1), event->open.identity);
    RB_OBJ_WRITE(event->scope, &scope_at(event->scope)->labels.more, loaded);
    events_name(event, rb_ary_entry(described, 0));
    if (counted) event->open.name = Qnil;
}

static VALUE load_and_name(VALUE argument)
{
    const struct load *load = (const struct load *)argument;
    VALUE before = last_feature(), result = call_original(load);
    if (!RTEST(result) || load->count == 0) return result;

    // Zeitwerk's `require` says true for a folder too.
    VALUE file = load->is_feature ? last_feature() : load->arguments[0];
    if (!load->is_feature || file != before) name_event(load, file);
    return result;
}

static VALUE hook(struct load load)
{
    if (!events_are_on() || NIL_P(listener)) return call_original(&load);

    struct running_event event;
    VALUE kind = ID2SYM(rb_intern("require"));
    load.event = &event;
    VALUE result = events_wanted(kind) ? events_run(&event, kind, Qnil, load_and_name, (VALUE)&load)
                                       : call_original(&load);
    if (RTEST(result)) rb_funcall(listener, rb_intern("loaded"), 0);
    return result;
}

static VALUE hook_require(VALUE self, VALUE feature)
{
    return hook((struct load){self, rb_intern("unprofiled_require"), 1, &feature, true});
}

static VALUE hook_require_relative(VALUE self, VALUE feature)
{
    return hook((struct load){self, rb_intern("unprofiled_require_relative"), 1, &feature, true});
}

static VALUE hook_gem_original_require(VALUE self, VALUE feature)
{
    return hook(
        (struct load){self, rb_intern("unprofiled_gem_original_require"), 1, &feature, true});
}

static VALUE hook_load(int count, const VALUE *arguments, VALUE self)
{
    return hook((struct load){self, rb_intern("unprofiled_load"), count, arguments, false});
}

// It answers describe(file) with [name, path] or nil, and is told `loaded` after each file.
static VALUE set_listener(VALUE module, VALUE object)
{
    return listener = object;
}

void load_hooks_define(VALUE module)
{
    rb_global_variable(&listener);
    rb_global_variable(&last_counted);
    VALUE hooks = rb_define_module_under(module, "LoadHooks");
    rb_define_singleton_method(hooks, "listener=", set_listener, 1);

    rb_ext_ractor_safe(true);
    rb_define_method(hooks, "require", hook_require, 1);
    rb_define_method(hooks, "require_relative", hook_require_relative, 1);
    rb_define_method(hooks, "load", hook_load, -1);
    rb_define_method(rb_define_module_under(hooks, "UnderRubyGems"), "gem_original_require",
                     hook_gem_original_require, 1);
    rb_ext_ractor_safe(false);
    rb_funcall(module, rb_intern("private_constant"), 1, ID2SYM(rb_intern("LoadHooks")));
}
