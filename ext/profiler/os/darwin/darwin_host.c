// What POSIX has no call for, on macOS. linux/linux_host.c is its twin.
#include <libproc.h>
#include <mach/mach.h>
#include <pthread.h>
#include <sys/ucontext.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/interrupt.h"
#include "os/jit_region.h"
#include "os/pages.h"
#include "os/system.h"

// A thread's times are brought up to date only when it enters the kernel.
const bool SYSTEM_CPU_CLOCK_LAGS = true;

static os_tid forking_thread;

// The C library keeps the id in the thread's own record, and renews it in the child of a fork.
os_tid os_thread_id(void)
{
    uint64_t id = 0;
    pthread_threadid_np(NULL, &id);
    return (os_tid)id;
}

os_tid os_main_thread_id(void)
{
    return forking_thread;
}

void os_forget_thread_id(void)
{
    forking_thread = os_thread_id();
}

// Unlike thread_info, this takes the id that Ruby gives, and is harmless for a thread that has
// gone.
static bool read_thread(os_tid tid, struct proc_threadinfo *info)
{
    return proc_pidinfo(getpid(), PROC_PIDTHREADID64INFO, (uint64_t)tid, info, sizeof *info) ==
           sizeof *info;
}

// These two are in nanoseconds, though a process's own totals are in Mach's units.
uint64_t clock_cpu(os_tid tid)
{
    struct proc_threadinfo info;
    if (tid == os_thread_id()) return clock_read(CLOCK_THREAD_CPUTIME_ID);
    return read_thread(tid, &info) ? info.pth_user_time + info.pth_system_time : 0;
}

bool os_thread_sleeps(os_tid tid)
{
    struct proc_threadinfo info;
    return !read_thread(tid, &info) || info.pth_run_state != TH_STATE_RUNNING;
}

// The handler would be its first use of our thread-local variables, which calls malloc.
bool system_signal_unknown_thread(os_tid tid, int signal)
{
    return false;
}

uintptr_t interrupt_pc(const ucontext_t *interrupt)
{
#if defined(__x86_64__)
    return (uintptr_t)interrupt->uc_mcontext->__ss.__rip;
#else
    return (uintptr_t)__darwin_arm_thread_state64_get_pc(interrupt->uc_mcontext->__ss);
#endif
}

// Here `uc_stack` begins at the signal's own frame, so it cannot be compared with the stack
// pointer.
bool interrupt_was_on_alternate_stack(const ucontext_t *interrupt)
{
    return interrupt->uc_onstack != 0;
}

// Describes the first mapping that ends after `*address`, and moves that to its start.
static bool read_mapping(vm_address_t *address, vm_size_t *size, vm_region_flavor_t flavor,
                         void *info, mach_msg_type_number_t count)
{
    mach_port_t unused = MACH_PORT_NULL;
    return vm_region_64(mach_task_self(), address, size, flavor, info, &count, &unused) ==
           KERN_SUCCESS;
}

// The system's own mappings have a tag, and a file's have a pager. Asking visits every page.
static bool is_anonymous(vm_address_t address)
{
    vm_size_t size;
    vm_region_extended_info_data_t info;
    return read_mapping(&address, &size, VM_REGION_EXTENDED_INFO, &info,
                        VM_REGION_EXTENDED_INFO_COUNT) &&
           info.user_tag == 0 && !info.external_pager;
}

// What may never be opened, such as the range at address 0, is nobody's reservation.
static enum mapping_kind kind_of(vm_address_t address, const vm_region_basic_info_data_64_t *info)
{
    bool code = info->protection == (VM_PROT_READ | VM_PROT_EXECUTE);
    bool reserved = info->protection == VM_PROT_NONE && (info->max_protection & VM_PROT_EXECUTE);
    if (!(code || reserved) || !is_anonymous(address)) return MAPPING_OTHER;
    return code ? MAPPING_ANONYMOUS_CODE : MAPPING_RESERVED;
}

void system_list_mappings(struct jit_search *search)
{
    vm_size_t size = 0;
    vm_region_basic_info_data_64_t info;
    for (vm_address_t address = 0; read_mapping(&address, &size, VM_REGION_BASIC_INFO_64, &info,
                                                VM_REGION_BASIC_INFO_COUNT_64);
         address += size)
        jit_search_add(search, (struct region){address, address + size}, kind_of(address, &info));
}

struct resident os_resident(void)
{
    mach_task_basic_info_data_t info;
    mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
    kern_return_t result =
        task_info(mach_task_self(), MACH_TASK_BASIC_INFO, (task_info_t)&info, &count);
    return (struct resident){.all = result == KERN_SUCCESS ? info.resident_size : 0};
}
