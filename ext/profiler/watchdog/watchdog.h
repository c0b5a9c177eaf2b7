// A native thread that watches the running deadlines, and wakes a Ruby thread for each that passes.
// If one thread keeps the GVL meanwhile, it reports the deadline itself, on standard error.
// GVL held. A fork's child begins with no thread and no deadline.
#ifndef PROFILER_WATCHDOG_WATCHDOG_H
#define PROFILER_WATCHDOG_WATCHDOG_H

#include "core/profile.h"
#include "watchdog/deadline.h"

// Called on the native thread.
typedef void profile_writer(const char *folder, const char *name, const struct profile *profile,
                            const struct blobs *comments);

void watchdog_init(profile_writer *writer);

// After dump_prepare_native. Does nothing if it has started. False when there can be no thread.
bool watchdog_start(void);

// It is kept alive from here until it is removed or taken.
void watchdog_add(struct deadline *deadline);
void watchdog_remove(struct deadline *deadline);

// Takes `file`, and gives it the earlier one.
void watchdog_set_recording(struct deadline *deadline, VALUE sampler, struct vec *file);

// Sleeps until a deadline has passed. Each is returned once. Raises what the thread is sent.
struct deadline *watchdog_take_overdue(void);

#endif
