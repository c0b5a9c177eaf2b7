// What a tick does. The handler reads the clocks, and the stack under the fault guard. Where that
// is unsafe it asks for the postponed job, which throws a thread out of compiled code.
#ifndef PROFILER_SIGNAL_SIGNAL_HANDLER_H
#define PROFILER_SIGNAL_SIGNAL_HANDLER_H

#include "os/tick_signal.h"
#include "storage/recordings.h"

void signal_handler_on_tick(ucontext_t *interrupt);

// Whether the handler reads stacks itself, for a recording that asks for this.
bool signal_handler_walks(enum capture asked);

// Samples the calling thread now, as a tick would. Without the lock.
void signal_handler_tick_now(void);

#endif
