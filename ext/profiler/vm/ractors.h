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

// False where Ractors under any allocation hook can crash (Ruby bug 18464) or have live objects
// freed: 3.4 waits for the VM's lock between making an object and filling it in, which lets another
// Ractor's GC meet it half made. 4.0 takes that lock without joining a GC.
bool vm_hooks_survive_ractors(void);

static inline bool vm_allocation_hook_is_safe(void)
{
    return vm_hooks_survive_ractors() || !vm_has_other_ractors();
}

#endif
