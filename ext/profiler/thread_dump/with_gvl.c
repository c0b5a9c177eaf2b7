#include "thread_dump/with_gvl.h"

#include "os/fault_guard.h"
#include "session/process.h"
#include "vm/scheduler.h"

struct call {
    struct thread_dump *dump;
    VALUE (*use)(struct thread_dump *, VALUE);
    VALUE argument;
};

static VALUE run_call(VALUE argument)
{
    const struct call *call = (const struct call *)argument;
    return call->use(call->dump, call->argument);
}

// Pins what the dump refers to.
static void mark_dump(void *data)
{
    const struct thread_dump *dump = data;
    for (size_t index = 0; index < dump->count; index++) {
        const struct dumped_thread *thread = &dump->threads[index];
        rb_gc_mark(thread->value);
        rb_gc_mark(thread->name);
        rb_gc_mark(thread->fiber);
        rb_gc_mark(thread->chain);
    }
}

static const rb_data_type_t dump_type = {"Profiler thread dump", {.dmark = mark_dump}};

static VALUE free_dump(VALUE holder)
{
    thread_dump_free(RTYPEDDATA_DATA(holder));
    RTYPEDDATA_DATA(holder) = NULL;
    return Qnil;
}

VALUE dump_with_gvl(VALUE (*use)(struct thread_dump *, VALUE argument), VALUE argument)
{
    process_after_fork();
    vm_prepare_reading();
    if (!VM_WALKS_OTHER_THREADS) fault_guard_install();

    VALUE holder = rb_data_typed_object_wrap(0, NULL, &dump_type);
    struct call call = {thread_dump_new(), use, argument};
    if (!call.dump) rb_memerror();
    RTYPEDDATA_DATA(holder) = call.dump;
    call.dump->has_gvl = true;
    VALUE result = rb_ensure(run_call, (VALUE)&call, free_dump, holder);
    RB_GC_GUARD(holder);
    return result;
}

void dump_add_threads(struct thread_dump *dump, VALUE threads)
{
    for (long index = 0; index < RARRAY_LEN(threads); index++) {
        VALUE value = RARRAY_AREF(threads, index);
        os_tid tid = vm_thread_id(value);
        struct dumped_thread *thread = thread_dump_add(dump, threads_find(value), value, tid);
        if (!thread) break;
        thread->name = vm_thread_name(value);
        dump->waiting[index] = vm_thread_is_runnable(value);
    }
    thread_dump_find_states(dump);
    RB_GC_GUARD(threads);
}

void dump_write_threads(struct thread_dump *dump)
{
    for (size_t index = 0; index < dump->count && thread_dump_write(dump, index); index++) continue;
}
