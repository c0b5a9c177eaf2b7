// Whether a JIT is on, and where its code is.
#ifndef PROFILER_VM_JIT_H
#define PROFILER_VM_JIT_H

#include <stdbool.h>
#include <stdint.h>

// MJIT's code is in shared libraries, and is not told apart.
enum jit { JIT_NONE, JIT_YJIT, JIT_ZJIT, JIT_MJIT };

// Notes that this JIT is on, for good. GVL held.
void jit_enable(enum jit jit);

// These are safe in a signal handler.
bool jit_is_on(void);

// The JIT whose code is at this address.
enum jit jit_at(uintptr_t pc);

#endif
