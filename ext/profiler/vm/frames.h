// Reads Ruby stacks. A frame is a handle, an internal object that must be pinned while it is kept
// and never shown to Ruby code, and a line. Nothing here allocates, locks or raises.
#ifndef PROFILER_VM_FRAMES_H
#define PROFILER_VM_FRAMES_H

#include "vm/vm.h"

// Call once, from a Ruby stack.
void vm_frames_init(void);

// Whether a signal handler may call vm_walk. Before Ruby 3.3, a JIT leaves frames half built.
bool vm_walks_in_handler(void);

// Reads the frames nearest the leaf, leaf first, of the current fiber of `thread` (Qnil for the
// calling one). More than `limit` means that the stack goes on; the arrays hold `limit` + 2.
int vm_walk(VALUE thread, int limit, VALUE *handles, int *lines);

// The line that the calling thread's top frame is on, given what vm_walk said. Ruby 3.3 and 3.4
// give none for a frame that compiled code has entered, but it is known at a safe point.
int vm_top_line(VALUE handle, int line);

// A walk in a signal handler can meet a half-built frame, and MRI aborts when asked to name
// anything but a true handle. May fault, so call it under the guard.
bool vm_is_handle(VALUE value);

// Whether both are method entries, or both are code.
bool vm_handles_are_alike(VALUE one, VALUE other);

// Before Ruby 3.3.4, nothing makes the interpreter fill a frame before it publishes it. The top one
// could then still hold the handle of an earlier call, which GC may have found dead since. False
// for such a handle. Call it under the guard.
bool vm_top_handle_is_alive(VALUE handle);

// Whether the handle is of eval'd code, or of a C method that was only just defined, as a Struct's
// are. A program can make any number of those.
bool vm_looks_generated(VALUE handle);

// The same for handles that were made from one place in the source, and 0 for a C method.
uint32_t vm_definition(VALUE handle);

#endif
