#include "os/fault_guard.h"

#include <pthread.h>
#include <setjmp.h>

#include "os/interrupt.h"
#include "os/system.h"

static struct sigaction previous_segv, previous_bus;
static SIGNAL_SAFE_TLS sigjmp_buf *volatile escape;

static void on_fault(int signal, siginfo_t *info, void *interrupt)
{
    if (escape && system_caused_fault(info)) siglongjmp(*escape, 1);

    const struct sigaction *previous = signal == SIGSEGV ? &previous_segv : &previous_bus;
    if (signal_has_handler(previous)) {
        signal_forward(previous, signal, info, interrupt);
        return;
    }
    sigaction(signal, previous, NULL);
    (void)raise(signal);
}

static void wrap(int signal, struct sigaction *previous)
{
    sigaction(signal, NULL, previous);
    struct sigaction action = *previous;
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | (previous->sa_flags & SA_NODEFER);
    sigaction(signal, &action, NULL);
}

void fault_guard_install(void)
{
    static bool installed;
    if (installed) return;
    installed = true;
    wrap(SIGSEGV, &previous_segv);
    wrap(SIGBUS, &previous_bus);
}

bool fault_guard_is_installed(void)
{
    struct sigaction current;
    return sigaction(SIGSEGV, NULL, &current) == 0 && current.sa_sigaction == on_fault;
}

// The jump leaves the fault's signal blocked. Saving the mask would cost a system call each time.
static void unblock_faults(void)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

bool fault_guard_run(void (*work)(void *), void *argument)
{
    sigjmp_buf here;
    if (sigsetjmp(here, 0)) {
        escape = NULL;
        unblock_faults();
        return false;
    }
    escape = &here;
    work(argument);
    escape = NULL;
    return true;
}
