// What a signal interrupted, read from the ucontext that its handler was given.
#ifndef PROFILER_OS_INTERRUPT_H
#define PROFILER_OS_INTERRUPT_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

// SIGURG is ignored by default, so a stray tick harms nobody after an exec or after a server resets
// its handlers, and SIGPROF stays free for other tools.
enum { TICK_SIGNAL = SIGURG };

uintptr_t interrupt_pc(const ucontext_t *interrupt);

// True when another signal's handler was running, such as the read barrier of a compacting GC.
bool interrupt_was_on_alternate_stack(const ucontext_t *interrupt);

static inline bool signal_has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

// Calls the handler that ours replaced, if it was a function.
static inline void signal_forward(const struct sigaction *action, int signal, siginfo_t *info,
                                  void *interrupt)
{
    if (!signal_has_handler(action)) return;
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(signal, info, interrupt);
    else
        action->sa_handler(signal);
}

#endif
