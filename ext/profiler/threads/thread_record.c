#include "threads/thread_record.h"

#include <stddef.h>

#include "os/pages.h"
#include "vm/scheduler.h"

_Static_assert(offsetof(struct thread, time.unassigned.wall[ACTIVITY_QUEUED]) <
                   offsetof(struct thread, runs) + CACHE_LINE,
               "a hand-over of the GVL must write one cache line of a thread");

void thread_init(struct thread *thread, VALUE value, VALUE identity, VALUE chain)
{
    thread->value = value;
    thread->identity = identity;
    thread->fiber = (struct current_fiber){.scope = chain};
    thread->timer = (struct thread_timer){0};
    STORE(thread->gvl, GVL_RELEASED);
    thread->time = (struct thread_time){0};
    thread->sites = (struct last_sites){0};
    thread->unfollowed = (struct fiber_time){0};
    thread->previous = (struct previous_stack){.scope = Qnil};
    thread->backtrace = Qnil;
    thread->predates_hooks = false;
    vec_init(&thread->previous.frames, sizeof(struct previous_frame), pages_allocator);
    native_frames_init(&thread->natives);
}

void thread_free(struct thread *thread)
{
    native_frames_free(&thread->natives);
    vec_free(&thread->previous.frames);
}

// An empty site's scope is 0, which GC passes over as it does nil.
static void mark_sites(const struct last_sites *sites)
{
    rb_gc_mark(sites->run.origin.scope);
    rb_gc_mark(sites->wait.origin.scope);
    rb_gc_mark(sites->first_run.origin.scope);
}

void fiber_time_mark(const struct fiber_time *time)
{
    mark_sites(&time->sites);
}

void thread_mark(const struct thread *thread)
{
    rb_gc_mark(thread->value);
    rb_gc_mark(thread->identity);
    rb_gc_mark(thread->fiber.value);
    rb_gc_mark(thread->fiber.scope);
    rb_gc_mark(thread->backtrace);
    rb_gc_mark(thread->previous.scope);
    mark_sites(&thread->sites);
    fiber_time_mark(&thread->unfollowed);
}

void thread_open_time(struct thread *thread, bool holds_gvl, uint64_t now)
{
    thread_time_open(&thread->time,
                     holds_gvl || !VM_HAS_GVL_EVENTS ? THREAD_RUNNING : THREAD_UNSEEN,
                     VM_HAS_GVL_EVENTS, now, clock_cpu(LOAD(thread->tid)));
    thread->ticks = (struct pending_ticks){0};
    thread->previous.frames.count = 0;
    thread->knows_cpu_wait = false;
    thread->watch = (struct tick_watch){thread->time.cpu, clock_cpu_modes(LOAD(thread->tid))};
    thread_close_time(thread);
}

void thread_close_time(struct thread *thread)
{
    thread->sites = (struct last_sites){0};
    thread->unfollowed = (struct fiber_time){0};
    native_frames_free(&thread->natives);
}

struct fiber_time thread_swap_time(struct thread *thread, const struct fiber_time *other)
{
    struct fiber_time before = {thread->time.unassigned, thread->sites};
    struct fiber_time after = other ? *other : (struct fiber_time){0};
    thread->time.unassigned = after.unassigned;
    thread->sites = after.sites;
    return before;
}

void thread_refresh_name(VALUE identity)
{
    VALUE thread = RARRAY_AREF(identity, IDENTITY_THREAD);
    if (NIL_P(thread)) return;

    VALUE name = vm_thread_name(thread);
    if (NIL_P(name) && thread == rb_thread_main()) name = ID2SYM(rb_intern("main"));
    rb_ary_store(identity, IDENTITY_NAME, name);
}
