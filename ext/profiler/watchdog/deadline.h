// The time by which a request or job should have ended, and what a native thread must know to
// report it. Written with the GVL, and while it is running, under the watchdog's mutex too.
#ifndef PROFILER_WATCHDOG_DEADLINE_H
#define PROFILER_WATCHDOG_DEADLINE_H

#include "threads/thread_record.h"

enum { LONGEST_TITLE = 256 };

struct deadline {
    VALUE self;
    uint64_t began;
    uint64_t limit;
    char title[LONGEST_TITLE];

    // Where the work runs.
    VALUE thread, fiber, chain;
    const struct thread *record; // or NULL

    VALUE sampler;   // of its recording, or nil
    struct vec file; // for that one's profile: a folder, a name and comments, each ending in a NUL

    bool running;
    bool overdue;
    bool taken;  // by Ruby, which reports it from there
    bool logged; // by the native thread
    struct deadline *next, *previous;
};

// Whether its thread is in its fiber, and so has its stack.
static inline bool deadline_is_on_thread(const struct deadline *deadline)
{
    const struct thread *record = deadline->record;
    return record && record->value == deadline->thread &&
           (!record->fiber.value || record->fiber.value == deadline->fiber);
}

#endif
