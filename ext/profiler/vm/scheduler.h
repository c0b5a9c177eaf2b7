// Questions about Ruby's threads and fibers, and their events. Hooks are added once and never
// removed: removing one can hang in the child of a fork.
#ifndef PROFILER_VM_SCHEDULER_H
#define PROFILER_VM_SCHEDULER_H

#include <sys/types.h>

#include "os/thread.h"
#include "vm/vm.h"

// Each runs on its own thread with the GVL held, and may call Ruby.
struct vm_thread_hooks {
    void (*thread_began)(void);
    void (*thread_ending)(void);
    void (*fiber_entered)(void);
};

// These run under the scheduler's lock, for the threads of every Ractor, and may not call Ruby or
// allocate. Only `resumed` holds the GVL. `ready` may run on another thread than the one that
// waits: it is given that one's tag, or else the calling thread's.
struct vm_gvl_hooks {
    void (*suspended)(void);
    void (*ready)(void *tag);
    void (*resumed)(void);
    void (*exited)(void);
    void *(*own_tag)(void);
};

// GVL held.
void vm_watch_threads(const struct vm_thread_hooks *hooks);
void vm_watch_gvl(const struct vm_gvl_hooks *hooks);
void vm_thread_tag(VALUE thread, void *tag);

// A hook that is removed stays in force, for Ractors to crash on, until no thread is inside any
// hook. In the child of a fork, that is never. Always false where Ractors can bear the hooks.
bool vm_others_are_in_hooks(void);
void vm_forget_others_in_hooks(void); // in the child of a fork

// False in the first GVL events of a thread on Ruby 3.2, where any question about it would crash.
bool vm_has_stack(void);

// Callable from a signal handler. False is certain; true only means that the thread is a live Ruby
// thread outside a blocking region.
bool vm_may_hold_gvl(void);

// These call Ruby's own methods, whatever a subclass overrides, and so may switch threads.
VALUE vm_thread_list(void);
VALUE vm_thread_name(VALUE thread);
os_tid vm_thread_id(VALUE thread); // 0 before it has started
bool vm_thread_is_alive(VALUE thread);
bool vm_thread_is_runnable(VALUE thread);             // it needs only the GVL
VALUE vm_backtrace(VALUE thread_or_fiber, int limit); // locations, leaf first, or nil

// A value that belongs to the calling fiber, nil at first. Where Ruby has fiber storage, new fibers
// and threads start with the value that was last `passed_on`. Calls Ruby unless the fiber has one.
VALUE vm_fiber_value(void);
void vm_set_fiber_value(VALUE value, bool passed_on);

// The value of a thread's current fiber, if it has set or read one. Calls nothing.
VALUE vm_thread_fiber_value(VALUE thread);

// Gives a value to a thread that has not run yet.
void vm_set_thread_fiber_value(VALUE thread, VALUE value);

void vm_threads_init(void);

#endif
