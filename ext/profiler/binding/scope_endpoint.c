#include "binding/scope_endpoint.h"

#include "sampler/scope.h"

// The scope's own endpoint label, or nil. A frozen String is the very one that was given.
static VALUE scope_endpoint(VALUE self)
{
    const struct scope *scope = scope_at(self);
    if (scope->kind != SCOPE_LABELS) return Qnil;

    for (long index = scope_label_count(scope); index-- > 0;) {
        VALUE key, value;
        scope_label_at(scope, index, &key, &value);
        if (key == ID2SYM(rb_intern("endpoint")) || scope_is_endpoint_key(key)) return value;
    }
    return Qnil;
}

void scope_endpoint_define(VALUE module)
{
    rb_define_method(rb_const_get_at(module, rb_intern("Scope")), "endpoint", scope_endpoint, 0);
}
