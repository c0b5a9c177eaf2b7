// Lets a native thread hand work to a Ruby thread that sleeps as Thread.stop does. Ruby counts such
// a thread among those that nothing will wake, so it still raises its deadlock error.
#ifndef PROFILER_VM_OTHER_THREADS_THREAD_WAKEUP_H
#define PROFILER_VM_OTHER_THREADS_THREAD_WAKEUP_H

#include "vm/other_threads/without_gvl.h"

struct vm_wakeup {
    struct vm_copy thread;
    bool asleep;
    bool posted;
};

// Also for the child of a fork.
void vm_wakeup_init(struct vm_wakeup *wakeup);

// Sleeps until a post, unless there has been one since the last wait. GVL held, after
// vm_prepare_reading; raises what the thread is sent.
void vm_wakeup_wait(struct vm_wakeup *wakeup);

// From a native thread. Without `news`, this only repeats an earlier post, since one can be lost.
// The caller must go on doing so for as long as it returns true.
bool vm_wakeup_post(struct vm_wakeup *wakeup, bool news);

// A post takes locks of the VM's, which the child of a fork would find taken. Ruby stops its timer
// thread for a fork, and these hold ours up likewise.
bool vm_wakeups_try_lock(void);
void vm_wakeups_unlock(void);
void vm_wakeups_after_fork(void);

#endif
