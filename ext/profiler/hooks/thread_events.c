#include "hooks/thread_events.h"

#include "hooks/fiber_events.h"
#include "hooks/gvl_events.h"
#include "os/signal_stack.h"
#include "samples/checkpoint.h"
#include "samples/cpu_waits.h"
#include "samples/wait_samples.h"
#include "timers/thread_timers.h"
#include "vm/scheduler.h"

static size_t count_when_reaped;
static bool keeps_names;
static void (*before_thread_begins)(void);
static SIGNAL_SAFE_TLS bool is_protected;

// Samples keep the name, but must not keep a dead thread, with its result and its locals, alive.
static void retire(struct thread *thread, uint64_t end)
{
    VALUE identity = thread->identity;
    vm_thread_tag(thread->value, NULL);
    sampler_lock();
    checkpoint_thread(thread, end, false);
    thread_timers_close(thread);
    threads_remove(thread);
    sampler_unlock();

    if (LOAD(recordings.active)) thread_refresh_name(identity);
    rb_ary_store(identity, IDENTITY_THREAD, Qnil);
}

// Its time ends when it was last seen, unless the VM said when it exited.
static void retire_unseen(struct thread *thread)
{
    retire(thread, thread_time_last_seen(&thread->time));
}

static struct thread *add(VALUE value, os_tid tid, VALUE chain)
{
    VALUE identity = rb_obj_hide(rb_ary_new_from_args(3, value, INT2FIX(tid), Qnil));
    sampler_lock();
    struct thread *thread = threads_add(value, identity, chain, tid);
    sampler_unlock();
    vm_thread_tag(value, thread);
    RB_GC_GUARD(identity);
    return thread;
}

struct thread *thread_events_self(void)
{
    VALUE value = rb_thread_current();
    struct thread *thread = thread_self();
    if (thread && thread->value == value) return thread;

    // Before Ruby 3.3, a new thread can get the native thread of one whose end was not reported.
    if (thread) retire_unseen(thread);
    VALUE chain = fiber_events_chain();
    if ((thread = thread_self())) return thread;
    return add(value, os_thread_id(), chain);
}

void thread_events_protect_self(void)
{
    if (!VM_HAS_GVL_EVENTS) signal_stack_install();
    is_protected = true;
}

bool thread_events_self_is_protected(void)
{
    return is_protected;
}

// A thread that began before the hooks may have been past the report of its end.
void thread_events_reap(void)
{
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        VALUE value = thread->value;
        if (VM_REPORTS_EVERY_THREAD_END && !thread->predates_hooks) continue;
        if (!vm_thread_is_alive(value) && thread->value == value && LOAD(thread->tid))
            retire_unseen(thread);
    }
    count_when_reaped = threads_count();
}

static void on_thread_began(void)
{
    before_thread_begins();
    thread_events_protect_self();
    struct thread *thread = thread_events_self();
    gvl_events_note_state(thread, GVL_HELD);
    if (thread && LOAD(recordings.active)) {
        if (recordings.following) fiber_events_note_fiber(thread);
        uint64_t now = clock_now();
        sampler_lock();
        thread_timers_update(thread, now);
        wait_samples_note_held(thread, now);
        cpu_waits_begin_new(thread);
        sampler_unlock();
    }
    if (thread && keeps_names) thread_refresh_name(thread->identity);
    if (threads_count() > 2 * count_when_reaped + 8) thread_events_reap();
}

static void on_thread_ending(void)
{
    struct thread *thread = thread_self();
    if (thread) retire(thread, clock_now());
}

// Reading an id can let other threads run, begin and end.
static void add_existing(VALUE value)
{
    os_tid tid = vm_thread_id(value);
    if (tid == 0 || !vm_thread_is_alive(value) || threads_find(value)) return;

    VALUE chain = vm_thread_fiber_value(value);
    bool is_scope = rb_typeddata_is_kind_of(chain, &scope_type);
    struct thread *thread = add(value, tid, is_scope ? chain : Qnil);
    sampler_lock();
    if (thread) thread->predates_hooks = true;
    if (thread) thread_timers_update(thread, clock_now());
    sampler_unlock();
}

void thread_events_watch(void (*before_begin)(void))
{
    static const struct vm_thread_hooks hooks = {on_thread_began, on_thread_ending,
                                                 fiber_events_on_entered};
    static bool complete;
    if (complete) return;

    before_thread_begins = before_begin;
    vm_watch_threads(&hooks);
    thread_events_self();
    VALUE list = vm_thread_list();
    for (long index = 0; index < RARRAY_LEN(list); index++) add_existing(RARRAY_AREF(list, index));
    RB_GC_GUARD(list);
    complete = true;
}

void thread_events_keep_names(void)
{
    keeps_names = true;
    for (struct thread *thread = NULL; (thread = threads_next(thread));)
        thread_refresh_name(thread->identity);
}

struct thread *thread_events_after_fork(void)
{
    struct thread *survivor = NULL;
    for (struct thread *thread = NULL; (thread = threads_next(thread));) {
        if (thread->value == rb_thread_main())
            survivor = thread;
        else
            threads_remove(thread);
    }
    if (!survivor) return NULL;
    thread_set_id(survivor, os_main_thread_id());
    RARRAY_ASET(survivor->identity, IDENTITY_ID, INT2FIX(os_main_thread_id()));
    return survivor;
}
