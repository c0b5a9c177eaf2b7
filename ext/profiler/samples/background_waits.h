// A thread that a request starts and that is still there at its end, such as Timeout's, was not
// waited for. Its waits are no part of the request. Needs the sampler's lock.
#ifndef PROFILER_SAMPLES_BACKGROUND_WAITS_H
#define PROFILER_SAMPLES_BACKGROUND_WAITS_H

#include "storage/recordings.h"

// Takes those waits off `wall`, which is by state. With `remove`, out of the samples too.
void background_waits_subtract(struct recording *recording, uint64_t *wall, bool remove);

#endif
