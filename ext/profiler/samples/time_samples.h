// Assigns a thread's time to stacks. Needs the sampler's lock; safe in a signal handler.
#ifndef PROFILER_SAMPLES_TIME_SAMPLES_H
#define PROFILER_SAMPLES_TIME_SAMPLES_H

#include "samples/stack_walk.h"

// Time off the CPU for more intervals than this was hardly spent in the next stack sampled.
enum { LONG_ABSENCE = 4 };

// A sample of the fiber that the thread is running. False, with its time thrown away, when nothing
// records that fiber.
bool time_samples_begin(struct sample *sample, struct thread *thread);

// `capture` is how a tick's stack was read, if one was.
void time_samples_end(struct sample *sample, struct thread *thread, enum capture capture);

// Assigns the time with the GVL to a tick's stack. A long absence from the CPU goes under what the
// walk has in common with the previous one.
void time_samples_assign_tick(struct sample *sample, struct thread *thread,
                              const struct walk *walk);

// Assigns only the part of that time which was off the CPU, to `(off CPU)` under the site.
void time_samples_assign_absence(struct sample *sample, struct thread *thread, struct site site,
                                 uint64_t limit);

// On Ruby 3.1, assigns that part to the call that it was spent waiting in.
void time_samples_assign_polled_wait(struct sample *sample, struct thread *thread,
                                     struct site site);

// Assigns `due`, which stands for the wait that really happened.
void time_samples_assign_wait(struct sample *sample, struct thread *thread, struct site site,
                              struct wait_time due, struct wait_time real);

// Likewise for a suspended fiber, whose waits go only to the recordings that follow it.
void time_samples_assign_suspension(struct sample *sample, struct last_sites *sites, uint32_t stack,
                                    uint64_t due, uint64_t now);

// Assigns all the time in a phase of GC, which `site` set off. Or on Ruby 3.1, without the GVL.
void time_samples_assign_work(struct sample *sample, struct thread *thread, struct site site,
                              enum activity activity);

// Assigns all that is left, each kind by where the fiber was sampled before. Waits that have no
// such site go to `waiting`.
void time_samples_assign_rest(struct sample *sample, struct fiber_time *fiber, struct site waiting,
                              uint64_t now);

// Likewise for a fiber whose stack cannot be read.
void time_samples_assign_unseen(VALUE identity, VALUE chain, struct fiber_time *time, uint64_t now);

// `(not sampled)`, under the sample's present scopes.
struct site time_samples_unsampled_site(const struct sample *sample);

#endif
