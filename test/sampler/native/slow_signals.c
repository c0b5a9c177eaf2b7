// Preloaded, this makes pthread_kill slow, and ends with status 9 a child that was forked during
// one.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int signalling;
static int (*real_kill)(pthread_t thread, int signal);

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_kill(pthread_t thread, int signal)
{
    if (signal != SIGURG) return real_kill(thread, signal);
    signalling++;
    usleep(300);
    int result = real_kill(thread, signal);
    signalling--;
    return result;
}

static void in_child(void)
{
    if (signalling) _exit(9);
}

__attribute__((constructor)) static void set_up(void)
{
    real_kill = (int (*)(pthread_t, int))dlsym(RTLD_NEXT, "pthread_kill");
    pthread_atfork(NULL, NULL, in_child);
}
