// The signal that carries ticks, which the program may use too. One caller at a time.
#ifndef PROFILER_OS_TICK_SIGNAL_H
#define PROFILER_OS_TICK_SIGNAL_H

#include <signal.h>
#include <stdbool.h>

#include "os/interrupt.h"

// From now on ticks go to `on_tick`, and every other SIGURG to the handler that was there.
void tick_signal_install(void (*on_tick)(ucontext_t *interrupt));

// Gets in front of whoever has taken the signal since. True if someone had.
bool tick_signal_reclaim(void);

// Puts the program's handler back, until the next tick_signal_reclaim. All timers must have been
// stopped; `discard` also drops the ticks that are still on their way.
void tick_signal_release(bool discard);

// Gives the calling thread a tick now. Any thread may call this at any time.
void tick_signal_raise(void);

#endif
