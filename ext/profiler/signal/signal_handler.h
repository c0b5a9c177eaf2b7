// From a tick to a sample. The handler notes the clocks, and reads the stack under the fault guard.
// Where that is unsafe it asks for the postponed job, which throws a thread out of compiled code.
#ifndef PROFILER_SIGNAL_SIGNAL_HANDLER_H
#define PROFILER_SIGNAL_SIGNAL_HANDLER_H

#include "os/tick_signal.h"
#include "samples/time_samples.h"

void capture_on_tick(ucontext_t *interrupt);
void capture_job(void);

// Whether ticks would walk in the handler with these options, and whether they are now meant to.
bool capture_takes_handler(enum capture capture, bool native);
bool capture_is_in_handler(void);

// Reads the calling thread's stack at a safe point. False when there is none to read, or when the
// thread is between two fibers, so that its stack and its scopes do not belong together. Lock held.
bool capture_own_stack(const struct sample *sample, struct thread *thread, struct walk *walk);

#endif
