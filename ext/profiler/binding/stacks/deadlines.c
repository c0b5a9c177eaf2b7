#include "binding/stacks/deadlines.h"

#include <errno.h>

#include "binding/disk.h"
#include "hooks/fiber_events.h"
#include "hooks/thread_events.h"
#include "thread_dump/with_gvl.h"
#include "watchdog/stuck_report.h"
#include "watchdog/watchdog.h"

static void deadline_mark(void *data)
{
    const struct deadline *deadline = data;
    const VALUE objects[] = {deadline->self, deadline->thread, deadline->fiber, deadline->chain,
                             deadline->sampler};
    for (size_t index = 0; index < sizeof objects / sizeof *objects; index++)
        rb_gc_mark(objects[index]);
}

// One that is on the watchdog's list is freed only as the VM ends.
static void deadline_free(void *data)
{
    watchdog_remove(data);
    vec_free(&((struct deadline *)data)->file);
    ruby_xfree(data);
}

static const rb_data_type_t deadline_type = {
    .wrap_struct_name = "Profiler::Deadline",
    .function = {.dmark = deadline_mark, .dfree = deadline_free},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

static struct deadline *deadline_at(VALUE self)
{
    return rb_check_typeddata(self, &deadline_type);
}

static VALUE deadline_allocate(VALUE klass)
{
    struct deadline *deadline;
    VALUE self = TypedData_Make_Struct(klass, struct deadline, &deadline_type, deadline);
    deadline->self = self;
    deadline->sampler = Qnil;
    vec_init(&deadline->file, 1, heap_allocator);
    return self;
}

// Its time counts from here.
static VALUE deadline_initialize(VALUE self, VALUE seconds, VALUE title)
{
    struct deadline *deadline = deadline_at(self);
    deadline->began = clock_now();
    deadline->limit = (uint64_t)(NUM2DBL(seconds) * SECOND);
    vm_read_text(title, deadline->title, LONGEST_TITLE - 1);
    return self;
}

// For the calling fiber.
static VALUE deadline_start(VALUE self)
{
    struct deadline *deadline = deadline_at(self);
    watchdog_remove(deadline);
    deadline->record = thread_events_self();
    deadline->thread = rb_thread_current();
    deadline->fiber = rb_fiber_current();
    deadline->chain = fiber_events_chain();
    watchdog_add(deadline);
    return self;
}

static VALUE deadline_stop(VALUE self)
{
    watchdog_remove(deadline_at(self));
    return Qnil;
}

static VALUE deadline_running_p(VALUE self)
{
    return deadline_at(self)->running ? Qtrue : Qfalse;
}

static VALUE deadline_logged_p(VALUE self)
{
    return deadline_at(self)->logged ? Qtrue : Qfalse;
}

// `file` is a folder, a name and comments, with a NUL after each.
static VALUE deadline_set_recording(VALUE self, VALUE sampler, VALUE file)
{
    struct deadline *deadline = deadline_at(self);
    struct vec copy;
    StringValue(file);
    vec_init(&copy, 1, heap_allocator);
    if (!vec_append(&copy, RSTRING_PTR(file), (size_t)RSTRING_LEN(file))) rb_memerror();
    watchdog_set_recording(deadline, sampler, &copy);
    vec_free(&copy);
    return Qnil;
}

static VALUE report_from(struct thread_dump *dump, VALUE arguments)
{
    const struct deadline *deadline = deadline_at(RARRAY_AREF(arguments, 0));
    VALUE endpoint = RARRAY_AREF(arguments, 1);
    dump_add_threads(dump, rb_ary_new_from_args(1, deadline->thread));
    if (!deadline_is_on_thread(deadline)) {
        dump->threads[0].fiber = deadline->fiber;
        dump->threads[0].chain = deadline->chain;
    }
    dump_write_threads(dump);

    char name[LONGEST_TITLE] = {0};
    vm_read_text(endpoint, name, sizeof name - 1);
    struct blob report = stuck_report(&dump->text, deadline, name);
    return rb_utf8_str_new(report.bytes, (long)report.length);
}

static VALUE deadline_report(VALUE self, VALUE endpoint)
{
    if (!deadline_at(self)->thread) rb_raise(rb_eArgError, "this deadline has not started");
    return dump_with_gvl(report_from, rb_assoc_new(self, endpoint));
}

static VALUE deadline_s_watch(VALUE klass)
{
    if (!watchdog_start()) rb_syserr_fail(EAGAIN, "a thread for the watchdog");
    return Qnil;
}

static VALUE deadline_s_next_overdue(VALUE klass)
{
    return watchdog_take_overdue()->self;
}

void deadlines_define(VALUE module)
{
    watchdog_init(disk_write_profile);
    VALUE klass = rb_define_class_under(module, "Deadline", rb_cObject);
    rb_define_alloc_func(klass, deadline_allocate);
    rb_define_singleton_method(klass, "watch", deadline_s_watch, 0);
    rb_define_singleton_method(klass, "next_overdue", deadline_s_next_overdue, 0);
    rb_define_method(klass, "initialize", deadline_initialize, 2);
    rb_define_method(klass, "start", deadline_start, 0);
    rb_define_method(klass, "stop", deadline_stop, 0);
    rb_define_method(klass, "running?", deadline_running_p, 0);
    rb_define_method(klass, "logged?", deadline_logged_p, 0);
    rb_define_method(klass, "set_recording", deadline_set_recording, 2);
    rb_define_method(klass, "report", deadline_report, 1);
    rb_funcall(module, rb_intern("private_constant"), 1, ID2SYM(rb_intern("Deadline")));
}
