#include "os/signal_stack.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

#include "os/timer_thread.h"

enum { SIZE = 64 << 10 };

static pthread_key_t key;
static bool has_key;

static void remove_stack(void *stack)
{
    if (sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0) munmap(stack, SIZE);
}

static void make_key(void)
{
    has_key = pthread_key_create(&key, remove_stack) == 0;
}

void signal_stack_install(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    timer_thread_introduce();
    pthread_once(&once, make_key);
    if (!has_key || pthread_getspecific(key)) return;

    void *stack = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED) return;
    if (pthread_setspecific(key, stack) == 0)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = SIZE}, NULL);
    else
        munmap(stack, SIZE);
}
