#include "vm/job.h"

#include <errno.h>

#include "vm/vm.h"

#include <ruby/debug.h>

static void (*our_job)(void);
static volatile uintptr_t dispatcher;

static void run(void *unused)
{
    int saved_errno = errno;
    dispatcher = (uintptr_t)__builtin_return_address(0);
    if (our_job) our_job();
    errno = saved_errno;
}

#if VM_VERSION >= 303

static rb_postponed_job_handle_t handle = POSTPONED_JOB_HANDLE_INVALID;

bool vm_job_install(void (*job)(void))
{
    our_job = job;
    if (handle == POSTPONED_JOB_HANDLE_INVALID) handle = rb_postponed_job_preregister(0, run, NULL);
    return handle != POSTPONED_JOB_HANDLE_INVALID;
}

bool vm_job_request(uintptr_t pc)
{
    rb_postponed_job_trigger(handle);
    return true;
}

#else

bool vm_job_install(void (*job)(void))
{
    our_job = job;
    return dispatcher || vm_job_request(0);
}

// The VM frees a job's slot and only then reads it. A request in between overwrites the argument of
// its own finalizer job, which crashes (Ruby bug 19991). That code is just before the call to
// `run`.
bool vm_job_request(uintptr_t pc)
{
    enum { REACH = 256 };
    if (dispatcher && pc + REACH - dispatcher < (uintptr_t)2 * REACH) return false;
    return rb_postponed_job_register_one(0, run, NULL) != 0;
}

#endif
