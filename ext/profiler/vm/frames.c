#include "vm/frames.h"

#include <ruby/debug.h>

// An internal object's kind is in its first four user flags.
#define KIND_FLAGS (RUBY_T_MASK | (VALUE)0xf << RUBY_FL_USHIFT)

// Those of a method entry and of an iseq, in either order.
static VALUE kinds[2];

static VALUE kind_of(VALUE handle)
{
    return RBASIC(handle)->flags & KIND_FLAGS;
}

// The kinds are private to MRI, so they are learnt from the stack that loads the extension: it has
// `require` itself, and the file that called it.
void vm_frames_init(void)
{
    enum { DEPTH = 64 };
    VALUE handles[DEPTH];
    int count = rb_profile_frames(0, DEPTH, handles, NULL);
    if (count == 0) return;

    kinds[0] = kind_of(handles[0]);
    for (int index = 1; index < count && !kinds[1]; index++)
        if (kind_of(handles[index]) != kinds[0]) kinds[1] = kind_of(handles[index]);
}

int vm_walk(VALUE thread, int limit, VALUE *handles, int *lines)
{
#if VM_WALKS_OTHER_THREADS
    if (!NIL_P(thread)) return rb_profile_thread_frames(thread, 0, limit + 1, handles, lines);
#else
    if (!NIL_P(thread)) return 0;
#endif
    int count = rb_profile_frames(0, limit + 2, handles, lines);
    // Ruby 3.1 reports a placeholder under the main thread's real root.
    if (VM_VERSION == 301 && count > 0 && lines[count - 1] == 0 &&
        !NIL_P(rb_profile_frame_first_lineno(handles[count - 1])))
        count--;
    return count;
}

int vm_top_line(VALUE handle, int line)
{
    return line == 0 && !NIL_P(rb_profile_frame_first_lineno(handle)) ? rb_sourceline() : line;
}

bool vm_is_handle(VALUE value)
{
    if (RB_SPECIAL_CONST_P(value)) return false;
    VALUE kind = kind_of(value);
    return kind == kinds[0] || kind == kinds[1];
}
