// Leaves a word on the machine stack that the garbage collector takes for a reference.
#include <ruby.h>

static volatile VALUE *word;

static VALUE with_stack_word(VALUE self)
{
    volatile VALUE unset = Qnil;
    word = &unset;
    VALUE value = rb_yield(Qnil);
    word = NULL;
    return value;
}

// Only within the block of with_stack_word.
static VALUE leave_in_stack_word(VALUE self, VALUE object)
{
    *word = object;
    return Qnil;
}

void Init_stack_word(void)
{
    rb_define_global_function("with_stack_word", with_stack_word, 0);
    rb_define_global_function("leave_in_stack_word", leave_in_stack_word, 1);
}
