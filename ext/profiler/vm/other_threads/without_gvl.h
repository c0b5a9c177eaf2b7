// Reads other threads' frames, and text, with no allocation, no lock and no need of the GVL.
// Without the GVL any of it may fault, or be what GC has just freed: the caller guards it, and
// checks afterwards that its source is still in use.
#ifndef PROFILER_VM_OTHER_THREADS_WITHOUT_GVL_H
#define PROFILER_VM_OTHER_THREADS_WITHOUT_GVL_H

#include "vm/vm.h"

// A copy of an object's slot. MRI raises or aborts when it is given an object of the wrong type, as
// one becomes when GC frees it. A copy that has been checked stays as it is.
struct vm_copy {
    VALUE words[5];
};

struct vm_place {
    VALUE label; // with no class; nil for a C method
    VALUE path;  // nil for a C method
    long first_line;
};

// Call first, from a C method with the GVL, and again in the child of a fork. Calls Ruby.
void vm_prepare_reading(void);
VALUE vm_main_thread(void);

// A native thread calls these around its reading. The first Ractor waits while there is a reader.
void vm_begin_reading(void);
void vm_end_reading(void);

// False for anything but a Thread.
bool vm_copy_thread(struct vm_copy *copy, VALUE thread);

// What vm/other_threads/thread_layout.h knows the thread by.
static inline const void *vm_thread_data(const struct vm_copy *thread)
{
    return RTYPEDDATA_DATA((VALUE)thread);
}

// Like vm_walk, for any thread, and with Ruby 3.1's placeholder. Guards itself, and so may not run
// under the fault guard. -1 when the frames cannot be read.
int vm_walk_thread(const struct vm_copy *thread, int limit, VALUE *handles, int *lines);

// False for anything but a handle of a walk.
bool vm_read_place(VALUE handle, struct vm_place *place);

// The name of a C method, or nil.
VALUE vm_read_method_name(VALUE handle);

// Copies up to `room` bytes of a String, Symbol or Integer, and returns how many. 0 for the rest.
size_t vm_read_text(VALUE value, char *text, size_t room);

#endif
