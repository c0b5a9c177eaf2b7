#include "os/fault_guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <unistd.h>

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

void fault_guard_admit_faults(bool admit)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(admit ? SIG_UNBLOCK : SIG_BLOCK, &faults, NULL);
}

// The jump leaves the fault's signal blocked. Saving the mask would cost a system call each time.
bool fault_guard_run(void (*work)(void *), void *argument)
{
    sigjmp_buf here;
    if (sigsetjmp(here, 0)) {
        escape = NULL;
        fault_guard_admit_faults(true);
        return false;
    }
    escape = &here;
    work(argument);
    escape = NULL;
    return true;
}

static void on_signal_isolated(int signal)
{
    if (escape && (signal == SIGSEGV || signal == SIGBUS)) siglongjmp(*escape, 1);
    _exit(1);
}

struct task {
    void (*work)(void *);
    void *argument;
    bool done;
};

// No signal may have its default action here: before Linux 5.16, a core dump kills every process
// that shares the memory.
static int run_task(void *argument)
{
    static const int ENDINGS[] = {SIGSEGV, SIGBUS,  SIGABRT, SIGILL,
                                  SIGFPE,  SIGTRAP, SIGSYS,  SIGALRM};
    sigset_t endings;
    sigemptyset(&endings);
    for (size_t index = 0; index < sizeof ENDINGS / sizeof *ENDINGS; index++) {
        sigaction(ENDINGS[index], &(struct sigaction){.sa_handler = on_signal_isolated}, NULL);
        sigaddset(&endings, ENDINGS[index]);
    }
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
    alarm(ISOLATION_SECONDS);

    struct task *task = argument;
    task->work(task->argument);
    task->done = true;
    return 0;
}

enum isolation fault_guard_run_isolated(void (*work)(void *), void *argument)
{
    struct task task = {work, argument};
    if (!system_run_in_shared_memory(run_task, &task)) return ISOLATION_UNAVAILABLE;
    escape = NULL; // that process had this thread's variables
    return task.done ? ISOLATION_DONE : ISOLATION_FAILED;
}
