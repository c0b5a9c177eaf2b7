#include "binding/stacks/thread_dumps.h"

#include <pthread.h>

#include "channel/request.h"
#include "channel/server.h"
#include "thread_dump/from_native.h"
#include "thread_dump/with_gvl.h"
#include "vm/other_threads/thread_wakeup.h"
#include "vm/ractors.h"
#include "vm/scheduler.h"

static struct vm_wakeup listener;

static VALUE text_of_all(struct thread_dump *dump, VALUE unused)
{
    dump_add_threads(dump, vm_thread_list());
    dump_write_threads(dump);
    return rb_str_new(dump->text.bytes, (long)dump->text.length);
}

static VALUE threads_dump(VALUE module)
{
    return dump_with_gvl(text_of_all, Qnil);
}

static VALUE threads_prepare(VALUE module)
{
    dump_prepare_native();
    return Qnil;
}

// Keeps a copy of the name where a native thread can read it.
static VALUE thread_set_name(VALUE thread, VALUE name)
{
    VALUE result = rb_funcall(thread, rb_intern("unprofiled_name="), 1, name);
    const struct thread *record = vm_in_main_ractor() ? threads_find(thread) : NULL;
    if (record) thread_refresh_name(record->identity);
    return result;
}

static bool send_threads(int connection)
{
    struct thread_dump *dump = dump_from_native(NULL);
    if (!dump) return false;
    bool sent = server_send(connection, KIND_THREADS, dump->text.bytes, dump->text.length);
    thread_dump_free(dump);
    return sent;
}

static bool wake_listener(bool news)
{
    return vm_wakeup_post(&listener, news);
}

static VALUE server_s_start(VALUE module, VALUE descriptor)
{
    static const struct server_hooks hooks = {send_threads, wake_listener};
    if (!server_start(NUM2INT(descriptor), &hooks)) rb_sys_fail("a thread for the channel");
    return Qnil;
}

// Sleeps until a request needs Ruby, and returns its descriptor and its kind.
static VALUE server_s_next_request(VALUE module)
{
    uint8_t kind;
    int connection;
    while ((connection = server_take(&kind)) < 0) vm_wakeup_wait(&listener);
    return rb_assoc_new(INT2FIX(connection), rb_str_new((const char *)&kind, 1));
}

static void reset(void)
{
    vm_wakeup_init(&listener);
}

void thread_dumps_define(VALUE module)
{
    reset();
    pthread_atfork(NULL, NULL, reset);

    VALUE threads = rb_define_module_under(module, "Threads");
    rb_define_singleton_method(threads, "dump", threads_dump, 0);
    rb_define_singleton_method(threads, "prepare", threads_prepare, 0);
    rb_ext_ractor_safe(true);
    rb_define_method(rb_define_module_under(threads, "NameHook"), "name=", thread_set_name, 1);
    rb_ext_ractor_safe(false);

    VALUE server = rb_define_module_under(module, "ChannelServer");
    rb_define_singleton_method(server, "start", server_s_start, 1);
    rb_define_singleton_method(server, "next_request", server_s_next_request, 0);
    rb_funcall(module, rb_intern("private_constant"), 2, ID2SYM(rb_intern("Threads")),
               ID2SYM(rb_intern("ChannelServer")));
}
