// Whether a JIT is on, and where its code is.
#ifndef PROFILER_VM_JIT_H
#define PROFILER_VM_JIT_H

#include "storage/stack_table.h"

// Notes that this JIT is on, for good. GVL held.
void jit_enable(enum mark jit);

// These are safe in a signal handler.
bool jit_is_on(void);

// The JIT whose code is at this address, or MARK_NONE.
enum mark jit_at(uintptr_t pc);

#endif
