// From a tick to a sample. The handler notes the clocks, and then either asks for the postponed job
// to read the stack, or reads it itself under the fault guard. It does that while a JIT is on,
// since a job would throw the program out of its compiled code.
#ifndef PROFILER_SAMPLER_CAPTURE_H
#define PROFILER_SAMPLER_CAPTURE_H

#include "sampler/ledger.h"

void capture_on_tick(ucontext_t *interrupt);
void capture_job(void);

// Whether ticks are now meant to walk in the handler.
bool capture_is_in_handler(void);

// Reads the calling thread's stack at a safe point. False when there is none to read, or when the
// thread is between two fibers, so that its stack and its scopes do not belong together. Lock held.
bool capture_own_stack(const struct sample *sample, struct thread *thread, struct walk *walk);

#endif
