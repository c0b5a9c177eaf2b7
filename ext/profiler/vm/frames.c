#include "vm/frames.h"

#include <ruby/debug.h>

#include "core/table.h"
#include "vm/jit.h"

#ifdef HAVE_RB_OBJSPACE_MARKABLE_OBJECT_P
int rb_objspace_markable_object_p(VALUE object); // exported up to Ruby 3.3, but in no header
#define IS_ALIVE(object) rb_objspace_markable_object_p(object)
#define CAN_TELL_ALIVE true
#else
#define IS_ALIVE(object) false
#define CAN_TELL_ALIVE false
#endif

// An internal object's kind is in its first four user flags.
#define KIND_FLAGS (RUBY_T_MASK | (VALUE)0xf << RUBY_FL_USHIFT)

// Those of a method entry and of an iseq, in either order.
static VALUE kinds[2];
static bool fenced;

static VALUE kind_of(VALUE handle)
{
    return RBASIC(handle)->flags & KIND_FLAGS;
}

// The kinds are private to MRI, so they are learnt from the stack that loads the extension: it has
// `require` itself, and the file that called it.
void vm_frames_init(void)
{
    fenced = 1000L * VM_VERSION + strtol(strrchr(ruby_version, '.') + 1, NULL, 10) >= 303004;

    enum { DEPTH = 64 };
    VALUE handles[DEPTH];
    int count = rb_profile_frames(0, DEPTH, handles, NULL);
    if (count == 0) return;

    kinds[0] = kind_of(handles[0]);
    for (int index = 1; index < count && !kinds[1]; index++)
        if (kind_of(handles[index]) != kinds[0]) kinds[1] = kind_of(handles[index]);
}

bool vm_walks_in_handler(void)
{
    return (fenced || CAN_TELL_ALIVE) && (VM_VERSION >= 303 || !jit_is_on());
}

bool vm_top_handle_is_alive(VALUE handle)
{
    return fenced || IS_ALIVE(handle);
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

bool vm_handles_are_alike(VALUE one, VALUE other)
{
    return kind_of(one) == kind_of(other);
}

// Asking for a C method's absolute path can allocate.
bool vm_looks_generated(VALUE handle)
{
    if (NIL_P(rb_profile_frame_path(handle))) return vm_is_young(handle);
    return NIL_P(rb_profile_frame_absolute_path(handle));
}

// Paths and labels are interned, so their addresses stand for them until the next compaction.
uint32_t vm_definition(VALUE handle)
{
    VALUE path = rb_profile_frame_path(handle);
    if (NIL_P(path)) return 0;
    uint64_t hash = hash_mix(hash_mix(0, path), rb_profile_frame_label(handle));
    return (uint32_t)hash_mix(hash, rb_profile_frame_first_lineno(handle));
}
