// The postponed job: a function that the VM calls at its next safe point, with the GVL held.
//
// It must call no Ruby method, since the VM discards any exception that arrives meanwhile. Asking
// for it throws the thread out of JIT code.
#ifndef PROFILER_VM_JOB_H
#define PROFILER_VM_JOB_H

#include <stdbool.h>
#include <stdint.h>

// False when the VM has no slot left.
bool vm_job_install(void (*job)(void));

// Callable from a signal handler that interrupted the GVL's holder at `pc`, or (with 0) from a
// native thread. False when the job could not safely be asked for just now.
bool vm_job_request(uintptr_t pc);

#endif
