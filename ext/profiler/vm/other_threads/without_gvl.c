#include "vm/other_threads/without_gvl.h"

#include <ruby/debug.h>
#include <stdio.h>

#include "core/numbers.h"
#include "os/fault_guard.h"
#include "vm/frames.h"
#include "vm/other_threads/thread_layout.h"
#include "vm/ractors.h"

static const rb_data_type_t *thread_type;
static VALUE main_thread;

// Ruby makes the path that all C methods share when it is first asked for.
void vm_prepare_reading(void)
{
    VALUE handle;
    if (rb_profile_frames(0, 1, &handle, NULL) == 1) rb_profile_frame_absolute_path(handle);
    thread_type = RTYPEDDATA_TYPE(rb_thread_current());
    if (!main_thread) rb_global_variable(&main_thread);
    main_thread = rb_thread_main();
    vm_layout_learn();
}

VALUE vm_main_thread(void)
{
    return main_thread;
}

// A thread's first use of Ruby's thread-local variables can call malloc, so it comes here.
void vm_begin_reading(void)
{
    ruby_native_thread_p();
    vm_note_native_reader(true);
}

void vm_end_reading(void)
{
    vm_note_native_reader(false);
}

static VALUE copy_of(struct vm_copy *copy, VALUE object)
{
    if (RB_SPECIAL_CONST_P(object)) return object;
    memcpy(copy, (const void *)object, sizeof *copy);
    return (VALUE)copy;
}

bool vm_copy_thread(struct vm_copy *copy, VALUE thread)
{
    VALUE value = copy_of(copy, thread);
    return RB_TYPE_P(value, T_DATA) && RTYPEDDATA_P(value) && RTYPEDDATA_TYPE(value) == thread_type;
}

struct walk {
    const struct vm_copy *thread;
    int limit;
    VALUE *handles;
    int *lines;
    int count;
};

static void walk_frames(void *argument)
{
    struct walk *walk = argument;
#if VM_WALKS_OTHER_THREADS
    int count =
        rb_profile_thread_frames((VALUE)walk->thread, 0, walk->limit, walk->handles, walk->lines);
#else
    int count = rb_profile_frames(0, walk->limit, walk->handles, walk->lines);
#endif
    for (int index = 0; index < count; index++)
        if (!vm_is_handle(walk->handles[index])) return;
    walk->count = count;
}

int vm_walk_thread(const struct vm_copy *thread, int limit, VALUE *handles, int *lines)
{
    struct walk walk = {thread, limit, handles, lines, -1};
    if (VM_WALKS_OTHER_THREADS)
        fault_guard_run(walk_frames, &walk);
    else
        vm_layout_run_as(vm_thread_data(thread), walk_frames, &walk);
    return walk.count;
}

// Beside other Ractors, the table of names has a lock that only Ruby's threads can take.
static bool can_read_symbols(void)
{
    return ruby_native_thread_p() || !vm_has_other_ractors();
}

static VALUE checked_handle(struct vm_copy *copy, VALUE handle)
{
    VALUE value = copy_of(copy, handle);
    return vm_is_handle(value) ? value : Qnil;
}

bool vm_read_place(VALUE handle, struct vm_place *place)
{
    struct vm_copy copy;
    VALUE checked = checked_handle(&copy, handle), path = rb_profile_frame_path(checked);
    *place = (struct vm_place){Qnil, Qnil, 0};
    if (NIL_P(path)) return !NIL_P(checked);

    VALUE absolute = rb_profile_frame_absolute_path(checked);
    VALUE first_line = rb_profile_frame_first_lineno(checked);
    *place = (struct vm_place){rb_profile_frame_label(checked), RTEST(absolute) ? absolute : path,
                               FIXNUM_P(first_line) ? FIX2LONG(first_line) : 0};
    return true;
}

VALUE vm_read_method_name(VALUE handle)
{
    struct vm_copy copy;
    return can_read_symbols() ? rb_profile_frame_method_name(checked_handle(&copy, handle)) : Qnil;
}

size_t vm_read_text(VALUE value, char *text, size_t room)
{
    if (FIXNUM_P(value))
        return least((uint64_t)snprintf(text, room, "%ld", FIX2LONG(value)), room - 1);

    struct vm_copy copy;
    if (RB_STATIC_SYM_P(value))
        value = can_read_symbols() ? rb_sym2str(value) : Qnil;
    else if (RB_DYNAMIC_SYM_P(copy_of(&copy, value)))
        value = rb_sym2str((VALUE)&copy);
    if (!RB_TYPE_P(value, T_STRING)) return 0;

    // RSTRING_PTR has a path that prints.
    const char *bytes;
    long length;
    RSTRING_GETMEM(value, bytes, length);
    size_t kept = least((uint64_t)length, room);
    memcpy(text, bytes, kept);
    return kept;
}
