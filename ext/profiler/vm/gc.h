// What the garbage collector is doing.
#ifndef PROFILER_VM_GC_H
#define PROFILER_VM_GC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum gc_phase { GC_IDLE, GC_MARKING, GC_SWEEPING };

// Call once with the GVL: the first question about the phase allocates.
void vm_gc_init(void);

// Callable from a signal handler. It may be another Ractor that collects.
enum gc_phase vm_gc_phase(void);

// The bytes of the heap's pages, or 0 with a collector that has none. GVL held, or from a GC hook.
uint64_t vm_gc_heap_bytes(void);

// How many full collections have begun, or have `finished` marking. GVL held.
size_t vm_gc_full_count(bool finished);

// Changes when marking begins and when it ends. So an object that is alive during one epoch is
// neither freed nor moved until the next. GVL held.
size_t vm_gc_epoch(void);

// A full collection, also under GC.disable. Calls Ruby.
void vm_gc_collect(void);

// Zeroes the machine stack just past the caller's frame. Later frames would have its stale words in
// their unset slots, where a collection takes them for references.
void vm_gc_wipe_stack(void);

// Does a finalizer's work. Under GC.start, Ruby runs trap handlers inside a finalizer and discards
// what they raise, so that is raised again once the finalizers are done. Calls Ruby.
void vm_gc_finalize(void (*work)(void));

// Ruby prints a warning when the stack is too full to call a finalizer. The first of these turns
// warnings off, and is for a deferred `dfree`, which Ruby calls just before the object's finalizer.
// The second turns them on again, and says whether they were off. Main Ractor only.
void vm_gc_mute_finalizer(void);
bool vm_gc_unmute_finalizer(void);

// Has the collecting thread call `hook` as a pause begins, changes phase, and ends (GC_IDLE). The
// hook may not allocate or call Ruby. NULL removes it. GVL held.
void vm_watch_gc(void (*hook)(enum gc_phase phase));

// Before Ruby 4.0, collecting a Ractor silently turns off every GC and allocation hook. True when
// that has happened since vm_watch_gc. Callable from a signal handler.
bool vm_gc_hook_was_lost(void);

#endif
