// Preloaded, this refuses memory to the extension and to nobody else, and sees who asks for memory
// from a signal handler. It can also hold open the moment when a realloc has moved a block.
#include <ruby.h> // first, since it defines _GNU_SOURCE

#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static uintptr_t code_start, code_size;
static atomic_long calls;
static long first_refused = LONG_MAX, refusals;

static int refuses(const void *caller)
{
    if ((uintptr_t)caller - code_start >= code_size) return 0;
    long call = calls++;
    if (call < first_refused || call - first_refused >= refusals) return 0;
    errno = ENOMEM;
    return 1;
}

static stack_t signal_stack;
static atomic_long handler_mallocs;

static int refuses_malloc(const void *caller)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here - (uintptr_t)signal_stack.ss_sp < signal_stack.ss_size) handler_mallocs++;
    return refuses(caller);
}

#define CALLER __builtin_return_address(0)

void *malloc(size_t size)
{
    return refuses_malloc(CALLER) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return refuses_malloc(CALLER) ? NULL : __libc_calloc(count, size);
}

static bool lingers;

// Ticks land here while the owner still points at the old block, now full of wild pointers.
static void *move_slowly(void *block, size_t size)
{
    size_t old_size = malloc_usable_size(block);
    void *moved = __libc_malloc(size);
    if (!moved) return NULL;
    memcpy(moved, block, old_size < size ? old_size : size);
    memset(block, 0x58, old_size);
    for (volatile int count = 0; count < 100000; count++) continue;
    free(block);
    return moved;
}

void *realloc(void *block, size_t size)
{
    if (lingers && block && size) return move_slowly(block, size);
    return refuses_malloc(CALLER) ? NULL : __libc_realloc(block, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (refuses(CALLER)) return MAP_FAILED;
    return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

void *mremap(void *block, size_t old_size, size_t new_size, int flags, ...)
{
    return refuses(CALLER) ? MAP_FAILED
                           : (void *)syscall(SYS_mremap, block, old_size, new_size, flags);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)

static int find_extension(struct dl_phdr_info *library, size_t size, void *unused)
{
    if (!strstr(library->dlpi_name, "/profiler.so")) return 0;
    for (int index = 0; index < library->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[index];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
        code_start = library->dlpi_addr + segment->p_vaddr;
        code_size = segment->p_memsz;
    }
    return 1;
}

// Grants `granted` requests, and then refuses `count`. Returns how many came since the last call.
static VALUE refuse_memory(VALUE self, VALUE granted, VALUE count)
{
    first_refused = NUM2LONG(granted);
    refusals = NUM2LONG(count);
    return LONG2NUM(atomic_exchange(&calls, 0));
}

static VALUE linger_in_realloc(VALUE self, VALUE wanted)
{
    lingers = RTEST(wanted);
    return Qnil;
}

// On the main thread.
static VALUE mallocs_in_handlers(VALUE self)
{
    return LONG2NUM(handler_mallocs);
}

void Init_failing_memory(void)
{
    sigaltstack(NULL, &signal_stack);
    rb_define_global_function("mallocs_in_handlers", mallocs_in_handlers, 0);
    rb_define_global_function("linger_in_realloc", linger_in_realloc, 1);
    dl_iterate_phdr(find_extension, NULL);
    rb_define_global_function("refuse_memory", refuse_memory, 2);
}
