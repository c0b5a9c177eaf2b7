// The profile so far of a request or job, made on a native thread while another keeps the GVL. It
// has only time, methods without their classes, and the labels that the work has now.
#ifndef PROFILER_WATCHDOG_STALLED_PROFILE_H
#define PROFILER_WATCHDOG_STALLED_PROFILE_H

#include "core/profile.h"
#include "thread_dump/dump_text.h"
#include "watchdog/deadline.h"

// Fills a new profile from the deadline's recording, which must run until this returns. `thread` is
// a dump of its thread, whose stack gets the time that no sample has yet. False when the recording
// could not be read.
bool stalled_profile(struct profile *profile, const struct deadline *deadline,
                     const struct dump_text *thread);

#endif
