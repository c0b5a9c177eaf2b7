#include "thread_dump/dump_frames.h"

#include <ruby/debug.h>
#include <ruby/encoding.h>

#include "core/numbers.h"
#include "core/stable_name.h"
#include "os/fault_guard.h"
#include "vm/scheduler.h"

enum { LONGEST_NAME = 1024, ATTEMPTS = 4 };

#define TOO_DEEP "its outermost frames are left out"

struct writing {
    struct dump_text *text;
    bool has_gvl;
    VALUE thread;
    const struct vm_copy *copy;
    VALUE handle;
    int line;
    bool names_c_methods;
};

// With the GVL nothing faults, and an allocation may raise, which must not happen under the guard.
bool dump_attempt(bool has_gvl, void (*work)(void *), void *argument)
{
    if (!has_gvl) return fault_guard_run(work, argument);
    work(argument);
    return true;
}

static size_t read_value(struct dump_text *text, bool has_gvl, VALUE value, size_t limit)
{
    if (has_gvl && RB_TYPE_P(value, T_STRING))
        value = rb_str_conv_enc(value, NULL, rb_utf8_encoding());
    size_t length = vm_read_text(value, dump_text_end(text), limit);
    RB_GC_GUARD(value);
    return length;
}

void dump_add_value(struct dump_text *text, bool has_gvl, VALUE value, size_t limit)
{
    dump_text_add_written(text, read_value(text, has_gvl, value, limit));
}

static void write_place(struct dump_text *text, bool has_gvl, struct vm_place place, long line)
{
    dump_text_begin(text, TAG_FRAME);
    size_t length = read_value(text, has_gvl, place.label, LONGEST_NAME);
    if (length > 0)
        dump_text_add_written(text, stable_name(dump_text_end(text), length));
    else
        dump_text_add(text, NIL_P(place.path) ? "(C method)" : "(unknown)");
    if (NIL_P(place.path))
        dump_text_add(text, "<cfunc>");
    else
        dump_add_value(text, has_gvl, place.path, LONGEST_FIELD);
    dump_text_add_number(text, line > 0 ? (uint64_t)line : 0);
    dump_text_add_number(text, place.first_line > 0 ? (uint64_t)place.first_line : 0);
    dump_text_finish(text, 0);
}

// Compaction can move a frame's strings while the frame itself holds still.
static bool is_still_there(VALUE handle, const struct vm_place *place)
{
    struct vm_place now;
    if (NIL_P(place->path)) return true;
    return vm_read_place(handle, &now) && now.path == place->path && now.label == place->label &&
           RB_TYPE_P(now.path, T_STRING) && RB_TYPE_P(now.label, T_STRING);
}

static void write_handle(void *argument)
{
    const struct writing *writing = argument;
    struct vm_place place;
    if (!vm_read_place(writing->handle, &place)) return;

    if (writing->has_gvl)
        place.label = rb_profile_frame_full_label(writing->handle);
    else if (NIL_P(place.path) && writing->names_c_methods)
        place.label = vm_read_method_name(writing->handle);
    size_t start = writing->text->length;
    write_place(writing->text, writing->has_gvl, place, writing->line);
    if (!writing->has_gvl && !is_still_there(writing->handle, &place))
        writing->text->length = start;
}

// A C method's name is the one part that can be out of reach by itself.
static bool write_frame(struct writing *writing)
{
    size_t start = writing->text->length;
    for (int tries = 0; tries < 2 && writing->text->length == start; tries++) {
        writing->names_c_methods = tries == 0;
        if (!dump_attempt(writing->has_gvl, write_handle, writing)) writing->text->length = start;
    }
    return writing->text->length > start;
}

void dump_frame(struct dump_text *text, VALUE handle, int line)
{
    if (!write_frame(&(struct writing){text, .handle = handle, .line = line}))
        write_place(text, false, (struct vm_place){Qnil, Qfalse}, 0);
}

// On the machine stack, where GC finds the handles and so leaves them in place.
struct frames {
    VALUE handles[MOST_FRAMES + 1];
    int lines[MOST_FRAMES + 1];
    int count;
};

static void walk(const struct writing *writing, struct frames *frames)
{
    frames->count = vm_walk_thread(writing->copy, MOST_FRAMES + 1, frames->handles, frames->lines);
}

// How many frames, from the root, were there all along. The last of them may have moved on.
static int count_steady(const struct frames *before, const struct frames *after)
{
    int steady = 0;
    for (int a = before->count - 1, b = after->count - 1; a >= 0 && b >= 0; a--, b--) {
        if (before->handles[a] != after->handles[b]) break;
        steady++;
        if (before->lines[a] != after->lines[b]) break;
    }
    return steady;
}

static void drop_frames(struct dump_text *text, size_t start, int count)
{
    struct dump_record record;
    size_t kept = start;
    while (count-- > 0 && dump_text_read(text, &kept, &record)) continue;
    memmove(text->bytes + start, text->bytes + kept, text->length - kept);
    text->length -= kept - start;
}

static long line_of(VALUE location)
{
    return NIL_P(location) ? 0 : NUM2LONG(rb_funcall(location, rb_intern("lineno"), 0));
}

// A walk gives no line for a top frame that compiled code has entered.
static void find_top_line(const struct writing *writing, struct frames *frames)
{
    if (frames->lines[0] || NIL_P(rb_profile_frame_path(frames->handles[0]))) return;
    VALUE locations = vm_backtrace(writing->thread, 1);
    if (!NIL_P(locations)) frames->lines[0] = (int)line_of(rb_ary_entry(locations, 0));
}

// A name is true if its frame was on the stack both before and after it was read. So a second walk
// decides how much of the first is kept. False, with nothing written, when that is not enough.
static bool write_steady_frames(struct writing *writing, bool must_be_whole)
{
    struct frames before, after;
    struct dump_text *text = writing->text;
    size_t start = text->length;
    walk(writing, &before);
    if (before.count <= 0) return before.count == 0;
    if (writing->has_gvl) find_top_line(writing, &before);

    // Ruby 3.1 reports a placeholder under the main thread's real root.
    bool placeholder = VM_VERSION == 301 && before.lines[before.count - 1] == 0 &&
                       writing->thread == vm_main_thread();
    int count = (int)least((uint64_t)(before.count - placeholder), MOST_FRAMES), lost = 0;
    for (int index = 0; index < count; index++) {
        writing->handle = before.handles[index];
        writing->line = before.lines[index];
        if (write_frame(writing)) continue;
        text->length = start;
        lost = index + 1;
    }
    if (!writing->has_gvl) walk(writing, &after);
    int moved = writing->has_gvl ? 0 : before.count - count_steady(&before, &after);
    if (moved > lost) drop_frames(text, start, moved - lost);

    bool whole = moved == 0 && lost == 0;
    if (!whole && (must_be_whole || text->length == start)) {
        text->length = start;
        return false;
    }
    if (!whole) dump_text_note(text, TAG_NOTE, "its innermost frames could not be read");
    if (before.count > MOST_FRAMES) dump_text_note(text, TAG_NOTE, TOO_DEEP);
    return true;
}

void dump_frames(struct dump_text *text, bool has_gvl, VALUE thread, const struct vm_copy *copy)
{
    // Before Ruby 3.3, a walk can fault on a thread that is just starting, even with the GVL.
    bool may_walk = !has_gvl || VM_WALKS_OTHER_THREADS || fault_guard_is_installed();
    struct writing writing = {text, has_gvl, thread, copy};
    for (int attempts = 1; may_walk && attempts <= 2 * ATTEMPTS; attempts++)
        if (write_steady_frames(&writing, attempts < ATTEMPTS)) return;

    if (has_gvl)
        dump_backtrace(text, thread);
    else
        dump_text_note(text, TAG_NOTE, "its stack could not be read");
}

void dump_backtrace(struct dump_text *text, VALUE thread_or_fiber)
{
    VALUE locations = vm_backtrace(thread_or_fiber, MOST_FRAMES + 1);
    long count = NIL_P(locations) ? 0 : RARRAY_LEN(locations);
    for (long index = 0; index < count && index < MOST_FRAMES; index++) {
        VALUE location = RARRAY_AREF(locations, index);
        struct vm_place place = {rb_funcall(location, rb_intern("label"), 0),
                                 rb_funcall(location, rb_intern("absolute_path"), 0)};
        if (NIL_P(place.path)) place.path = rb_funcall(location, rb_intern("path"), 0);
        write_place(text, true, place, line_of(location));
    }
    if (count > MOST_FRAMES) dump_text_note(text, TAG_NOTE, TOO_DEEP);
    RB_GC_GUARD(locations);
}
