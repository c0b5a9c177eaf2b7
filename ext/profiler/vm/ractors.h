// The main Ractor, which alone is recorded, and what others beside it rule out.
#ifndef PROFILER_VM_RACTORS_H
#define PROFILER_VM_RACTORS_H

#include <stdbool.h>

// Call once, from it.
void vm_note_main_ractor(void);

// From any Ractor, with its GVL held.
bool vm_in_main_ractor(void);

// Whether others run, or are about to. GVL held.
void vm_note_other_ractors(bool present);
bool vm_has_other_ractors(void);

// Counts the native threads that are reading Ruby's memory. The first Ractor must wait for them, or
// one could release a lock of the VM's that it had no need to take.
void vm_note_native_reader(bool reading);
bool vm_has_native_readers(void);
void vm_forget_native_readers(void); // in the child of a fork

// False where Ractors under any allocation hook can crash (Ruby bug 18464) or have live objects
// freed: 3.4 waits for the VM's lock between making an object and filling it in, which lets another
// Ractor's GC meet it half made. 4.0 takes that lock without joining a GC.
bool vm_hooks_survive_ractors(void);

static inline bool vm_allocation_hook_is_safe(void)
{
    return vm_hooks_survive_ractors() || !vm_has_other_ractors();
}

#endif
