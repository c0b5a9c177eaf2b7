#include "hooks/fiber_events.h"

#include "hooks/allocations.h"
#include "samples/checkpoint.h"
#include "samples/lost_ticks.h"
#include "samples/suspended_fibers.h"
#include "threads/gvl_history.h"
#include "timers/thread_timers.h"
#include "vm/frames.h"
#include "vm/scheduler.h"

// While none is open, no fiber needs to be asked for its chain.
static size_t open_scopes;

// The program can put anything under any key of a fiber.
static VALUE checked(VALUE value)
{
    bool is_scope = RB_TYPE_P(value, T_DATA) && rb_typeddata_is_kind_of(value, &scope_type);
    return is_scope ? scope_head(value) : Qnil;
}

static VALUE stored_chain(void)
{
    return open_scopes ? checked(vm_fiber_value()) : Qnil;
}

VALUE fiber_events_chain(void)
{
    const struct thread *thread = thread_self();
    bool is_current = thread && thread->value == rb_thread_current() &&
                      (!thread->fiber.value || thread->fiber.value == rb_fiber_current());
    return is_current ? scope_head(thread->fiber.scope) : stored_chain();
}

void fiber_events_note_endpoint(void)
{
    struct thread *thread = VM_HAS_GVL_EVENTS && LOAD(recordings.active) ? thread_self() : NULL;
    if (!thread) return;

    sampler_lock();
    gvl_history_note(thread, clock_now());
    sampler_unlock();
}

static bool may_change_endpoint(const struct scope *scope)
{
    if (scope->kind == SCOPE_EVENT) return false;
    if (scope->names_endpoint || NIL_P(scope->parent)) return true;
    const struct scope *parent = scope_at(scope->parent);
    return parent->kind != scope->kind ||
           (scope->kind == SCOPE_SPAN && parent->span.root != scope->span.root);
}

// With no GVL events, a wait that went unseen must not be carried over into other labels.
static void before_change(void)
{
    if (!VM_HAS_GVL_EVENTS && LOAD(recordings.active)) checkpoint_absence(thread_self());
}

void fiber_events_open_scope(VALUE self)
{
    struct scope *scope = scope_at(self);
    VALUE chain = fiber_events_chain();
    before_change();
    scope_open(self, chain);
    open_scopes++;

    struct thread *thread = thread_self();
    if (thread) thread->fiber.scope = self;
    if (LOAD(recordings.active) && may_change_endpoint(scope)) fiber_events_note_endpoint();
    // A tracer decides for itself which fibers a span reaches.
    vm_set_fiber_value(self, scope->kind != SCOPE_SPAN);
}

void fiber_events_close_scope(VALUE self)
{
    struct scope *scope = scope_at(self);
    if (!scope->opened || scope->closed_at) return;

    before_change();
    scope_close(self);
    open_scopes--;
    if (!LOAD(recordings.active)) return;

    if (may_change_endpoint(scope)) fiber_events_note_endpoint();
    if (scope->sampled && scope_has_labels(scope) && recordings_scope_closed()) {
        allocations_drain();
        sampler_lock();
        uint64_t start = clock_now();
        recordings_rebuild();
        lost_ticks_after_own_work(start);
        sampler_unlock();
    }
}

void fiber_events_close_block(VALUE self)
{
    VALUE chain = scope_at(self)->opened ? fiber_events_chain() : Qnil, outer = chain;
    while (!NIL_P(outer) && outer != self) outer = scope_at(outer)->parent;
    for (; outer == self && chain != self && !NIL_P(chain); chain = scope_at(chain)->parent)
        if (scope_at(chain)->kind == SCOPE_EVENT && !scope_at(chain)->around_block)
            fiber_events_close_scope(chain);
    fiber_events_close_scope(self);
}

void fiber_events_switch(struct thread *thread, VALUE fiber, VALUE chain)
{
    chain = checked(chain);
    bool recorded = LOAD(recordings.active);
    if (recorded) sampler_lock();
    if (recordings.following && fiber != thread->fiber.value &&
        (thread->fiber.value || chain != scope_head(thread->fiber.scope)) && !thread->timer.ignored)
        suspended_fibers_switch(thread, fiber, chain);

    bool changed = scope_head(thread->fiber.scope) != chain;
    thread->fiber.scope = chain;
    thread->fiber.value = fiber;
    thread->fiber.switches++;
    if (!recorded) return;

    if (changed && recordings.following) thread_timers_follow(thread, clock_now());
    if (changed && VM_HAS_GVL_EVENTS) gvl_history_note(thread, clock_now());
    sampler_unlock();
}

// Its time so far belongs to the recordings that followed it until now, and no more does.
void fiber_events_work_for(VALUE chain)
{
    before_change();
    vm_set_fiber_value(chain, true);
    struct thread *thread = thread_self();
    if (!thread) return;

    VALUE fiber = rb_fiber_current();
    bool followed = scope_is_followed(chain) || scope_is_followed(thread->fiber.scope);
    uint64_t now = clock_now();
    sampler_lock();
    if (followed) {
        checkpoint_thread(thread, now, true);
        thread_swap_time(thread, NULL);
    }
    thread->fiber = (struct current_fiber){chain, fiber, thread->fiber.switches, !NIL_P(chain)};
    if (followed || thread->followed) thread_timers_update(thread, now);
    if (VM_HAS_GVL_EVENTS && LOAD(recordings.active)) gvl_history_note(thread, now);
    sampler_unlock();
}

void fiber_events_note_fiber(struct thread *thread)
{
    thread->fiber.value = rb_fiber_current();
}

// Without fiber storage, a new fiber takes the scopes of the one that first resumes it.
static void inherit_from_resumer(const struct thread *thread)
{
    VALUE handles[3], chain = scope_head(thread->fiber.scope);
    int lines[3];
    if (!NIL_P(chain) && vm_walk(Qnil, 1, handles, lines) == 0) vm_set_fiber_value(chain, false);
}

void fiber_events_on_entered(void)
{
    struct thread *thread = thread_self();
    if (!thread) return;
    if (!VM_HAS_FIBER_STORAGE) inherit_from_resumer(thread);
    fiber_events_switch(thread, rb_fiber_current(), stored_chain());
}
