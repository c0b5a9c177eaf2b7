// Writes a stack into a thread dump. With the GVL these allocate, to give methods their classes and
// text its encoding, and may call Ruby. Without it, the fault guard must be in force.
#ifndef PROFILER_THREAD_DUMP_DUMP_FRAMES_H
#define PROFILER_THREAD_DUMP_DUMP_FRAMES_H

#include "thread_dump/dump_text.h"
#include "vm/other_threads/without_gvl.h"

enum { MOST_FRAMES = 1024 };

// The frames that were seen to hold still, and a note of any that are missing.
void dump_frames(struct dump_text *text, bool has_gvl, VALUE thread, const struct vm_copy *copy);

// One frame, of a handle that something pins. Without the GVL.
void dump_frame(struct dump_text *text, VALUE handle, int line);

// From Ruby's own backtrace. GVL held.
void dump_backtrace(struct dump_text *text, VALUE thread_or_fiber);

// Adds a field with up to `limit` bytes of a String, Symbol or Integer.
void dump_add_value(struct dump_text *text, bool has_gvl, VALUE value, size_t limit);

// False when `work` faulted.
bool dump_attempt(bool has_gvl, void (*work)(void *), void *argument);

#endif
