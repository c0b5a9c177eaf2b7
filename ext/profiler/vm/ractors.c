#include "vm/ractors.h"

#include "vm/vm.h"

#include <ruby/ractor.h>
#include <stdatomic.h>

static rb_ractor_local_key_t main_key;
static volatile bool others;

void vm_note_main_ractor(void)
{
    static const struct rb_ractor_local_storage_type plain;
    main_key = rb_ractor_local_storage_ptr_newkey(&plain);
    rb_ractor_local_storage_ptr_set(main_key, &main_key);
}

bool vm_in_main_ractor(void)
{
    return rb_ractor_local_storage_ptr(main_key) != NULL;
}

void vm_note_other_ractors(bool present)
{
    others = present;
}

bool vm_has_other_ractors(void)
{
    return others;
}

bool vm_hooks_survive_ractors(void)
{
    return VM_VERSION >= 400;
}

static atomic_int native_readers;

void vm_note_native_reader(bool reading)
{
    native_readers += reading ? 1 : -1;
}

bool vm_has_native_readers(void)
{
    return native_readers > 0;
}

void vm_forget_native_readers(void)
{
    native_readers = 0;
}
