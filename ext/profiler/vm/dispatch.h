// Shows an unwinder which machine frames are the interpreter's, even in a Ruby with no symbols.
#ifndef PROFILER_VM_DISPATCH_H
#define PROFILER_VM_DISPATCH_H

// Calls C methods from Ruby and from C in each usual way, and calls `observe` inside each with two
// return addresses. The frames from the first up to the second are the VM's own. GVL held.
void vm_show_dispatch(void (*observe)(const void *inner_return, const void *outer_return));

#endif
