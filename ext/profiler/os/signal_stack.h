// A signal stack that is sure to last as long as its thread.
#ifndef PROFILER_OS_SIGNAL_STACK_H
#define PROFILER_OS_SIGNAL_STACK_H

// Gives the calling thread one, if it has none of ours yet, and so readies it for ticks that
// another thread starts. Not for signal handlers.
void signal_stack_install(void);

#endif
