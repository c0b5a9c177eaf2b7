// Turns a sample's context into a profile's labels. GVL held; allocates and calls Ruby.
#ifndef PROFILER_SYMBOLIZE_LABEL_SETS_H
#define PROFILER_SYMBOLIZE_LABEL_SETS_H

#include "core/profile.h"
#include "storage/recordings.h"

enum {
    LONGEST_LABEL_KEY = 128,    // bytes; a longer one is refused
    LONGEST_LABEL_VALUE = 1024, // bytes; a longer one is cut
    MOST_SCOPE_LABELS = 32,
    MOST_SAMPLE_LABELS = 64, // the innermost are kept
};

extern const char *const STATE_NAMES[STATES];

// Whether the scope is an event that a recording with these options shows in this context.
bool label_set_shows_event(const struct scope *scope, const struct context *context,
                           const struct options *options);

// `defaults` is a scope, or nil.
uint32_t label_set_of(struct profile *profile, const struct context *context,
                      const struct options *options, VALUE defaults);

#endif
