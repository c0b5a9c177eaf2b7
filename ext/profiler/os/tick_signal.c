#include "os/tick_signal.h"

#include <errno.h>

#include "os/interrupt.h"
#include "os/system.h"
#include "os/timer_thread.h"

// Whoever replaces our handler may forward to it, or put it back later. So each time that we get in
// front again it is with another handler, which has its own idea of what came before it.
enum { HANDLERS = 4 };

static void (*tick_handler)(ucontext_t *interrupt);
static struct sigaction previous[HANDLERS];
static unsigned newest;
static bool released;
static SIGNAL_SAFE_TLS volatile unsigned forwarding; // a bit for each handler
static SIGNAL_SAFE_TLS volatile bool raising;

__attribute__((noinline)) static void on_signal(unsigned handler, siginfo_t *info, void *interrupt)
{
    int saved_errno = errno;
    if (system_sent_tick(info) || timer_thread_claim_tick() || raising) {
        tick_handler(interrupt);
    } else if (!(forwarding >> handler & 1)) {
        forwarding ^= 1U << handler;
        signal_forward(&previous[handler], TICK_SIGNAL, info, interrupt);
        forwarding ^= 1U << handler;
    }
    errno = saved_errno;
}

#define HANDLER(index)                                                                             \
    static void handler_##index(int signal, siginfo_t *info, void *interrupt)                      \
    {                                                                                              \
        on_signal(index, info, interrupt);                                                         \
    }
HANDLER(0)
HANDLER(1)
HANDLER(2)
HANDLER(3)

static void (*const handlers[HANDLERS])(int, siginfo_t *, void *) = {handler_0, handler_1,
                                                                     handler_2, handler_3};

// HANDLERS when the signal is someone else's.
static unsigned installed_handler(struct sigaction *current)
{
    unsigned index = 0;
    sigaction(TICK_SIGNAL, NULL, current);
    while (index < HANDLERS && current->sa_sigaction != handlers[index]) index++;
    return index;
}

void tick_signal_install(void (*on_tick)(ucontext_t *interrupt))
{
    if (tick_handler) return;
    tick_handler = on_tick;
    tick_signal_reclaim();
}

bool tick_signal_reclaim(void)
{
    struct sigaction current;
    bool was_released = released;
    released = false;
    if (!tick_handler || installed_handler(&current) < HANDLERS) return false;

    if (!was_released) newest = (newest + 1) % HANDLERS;
    previous[newest] = current;
    // Without SA_ONSTACK, a tick near the end of the machine stack turns a SystemStackError into a
    // crash. Other signals wait, so that no handler of theirs runs under the fault guard.
    struct sigaction action = {.sa_sigaction = handlers[newest],
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
    sigaction(TICK_SIGNAL, &action, NULL);
    return !was_released;
}

void tick_signal_release(bool discard)
{
    struct sigaction current;
    unsigned index = installed_handler(&current);
    if (index == HANDLERS) return;

    // To ignore a signal is to drop it wherever it is pending.
    if (discard) sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(TICK_SIGNAL, &previous[index], NULL);
    newest = index;
    released = true;
}

void tick_signal_raise(void)
{
    raising = true;
    (void)raise(TICK_SIGNAL);
    raising = false;
}
