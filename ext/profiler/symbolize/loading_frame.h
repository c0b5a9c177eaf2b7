// Ruby finds, reads and compiles a file before any frame of it is on the stack. That time gets a
// frame, `(loading)`, in the file, and so belongs to the file's gem. GVL held; allocates.
#ifndef PROFILER_SYMBOLIZE_LOADING_FRAME_H
#define PROFILER_SYMBOLIZE_LOADING_FRAME_H

#include "core/profile.h"
#include "storage/recordings.h"

// The entry's named stack, with that frame on top if it needs one.
uint32_t loading_frame_add(struct profile *profile, const struct stack_table *stacks,
                           const struct options *options, const struct entry *entry,
                           uint32_t stack);

#endif
