// What this Ruby can do, as constants, so that the layers above need no #if.
#ifndef PROFILER_VM_VM_H
#define PROFILER_VM_VM_H

#include <ruby.h>
#include <ruby/version.h>
#include <stdbool.h>

#define VM_VERSION (RUBY_API_VERSION_MAJOR * 100 + RUBY_API_VERSION_MINOR)

// The VM says when a thread gives up, wants and gets the GVL.
#define VM_HAS_GVL_EVENTS (VM_VERSION >= 302)

// Fiber[] passes a value on to new fibers and threads.
#define VM_HAS_FIBER_STORAGE (VM_VERSION >= 302)

// Another thread's frames can be read.
#define VM_WALKS_OTHER_THREADS (VM_VERSION >= 303)

// Earlier, the event is skipped for a thread that is killed or raises.
#define VM_REPORTS_EVERY_THREAD_END (VM_VERSION >= 303)

// Earlier, any GC hook puts every allocation on the slow path.
#define VM_GC_HOOKS_ARE_FREE (VM_VERSION >= 303)

// Earlier, a continuation runs the C `ensure` functions that it jumps past.
#define VM_CALLCC_SKIPS_ENSURE (VM_VERSION >= 304)

// Small typed data lives in its object's slot, with no malloc.
#if VM_VERSION >= 303
#define VM_EMBEDDED RUBY_TYPED_EMBEDDABLE
#define VM_DATA(object) RTYPEDDATA_GET_DATA(object)
#else
#define VM_EMBEDDED 0
#define VM_DATA(object) RTYPEDDATA_DATA(object)
#endif

#if VM_VERSION >= 302
#define vm_hash_new(capacity) rb_hash_new_capa(capacity)
#else
#define vm_hash_new(capacity) rb_hash_new()
#endif

// Whether it has yet to join GC's old generation. Before Ruby 3.3 the flag is two bits of age.
static inline bool vm_is_young(VALUE object)
{
    return (RBASIC(object)->flags & RUBY_FL_PROMOTED) != RUBY_FL_PROMOTED;
}

#endif
