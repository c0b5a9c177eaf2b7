// Tick sources and the fault guard, on real signals.
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "check.h"
#include "os/clock.h"
#include "os/fault_guard.h"
#include "os/tick_signal.h"
#include "os/ticks.h"

static volatile sig_atomic_t ticks, foreign_signals;
static sigjmp_buf after_fault;

static void on_tick(ucontext_t *interrupt)
{
    (void)interrupt;
    ticks++;
    errno = EIO;
}

static void on_foreign_signal(int signal)
{
    foreign_signals++;
    if (signal == SIGSEGV) siglongjmp(after_fault, 1);
}

// Until that many more ticks have come, or the CPU time is spent. Returns how many came.
static int compute(int wanted, uint64_t cpu)
{
    int before = ticks;
    uint64_t end = clock_cpu(os_thread_id()) + cpu;
    while (ticks - before < wanted && clock_cpu(os_thread_id()) < end)
        for (volatile int count = 0; count < 10000; count++) continue;
    return ticks - before;
}

// One tick may have been on its way.
static bool is_silent(void)
{
    return compute(2, 30 * MILLISECOND) < 2;
}

static void test_source(enum tick_source source)
{
    struct ticker ticker = {0};
    CHECK(ticker_set(&ticker, os_thread_id(), source, MILLISECOND));
    errno = EDOM;
    CHECK(compute(5, 10 * SECOND) >= 5 && errno == EDOM);
    if (ticker.source == TICKS_MONOTONIC) {
        ticker_pause(&ticker);
        CHECK(is_silent());
        ticker_resume(&ticker);
        CHECK(compute(5, 10 * SECOND) >= 5);
    }
    CHECK(ticker_set(&ticker, os_thread_id(), source, 0) && is_silent());
    CHECK(ticker_set(&ticker, os_thread_id(), source, MILLISECOND));
    CHECK(compute(5, 10 * SECOND) >= 5);
    ticker_close(&ticker);
    CHECK(is_silent());
}

static void test_without_descriptors_the_cpu_timer_is_used(void)
{
    struct rlimit limit;
    struct ticker ticker = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, limit.rlim_max});
    CHECK(ticker_set(&ticker, os_thread_id(), TICKS_AUTO, MILLISECOND));
    CHECK(ticker.source == (TICKS_HAVE_KERNEL_TIMERS ? TICKS_CPU : TICKS_PORTABLE));
    ticker_close(&ticker);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void test_ticks(void)
{
    sigaction(SIGURG, &(struct sigaction){.sa_handler = on_foreign_signal}, NULL);
    tick_signal_install(on_tick);
    CHECK(!tick_signal_reclaim());
    CHECK(raise(SIGURG) == 0 && foreign_signals == 1 && ticks == 0);

    test_source(TICKS_AUTO);
    test_source(TICKS_CPU);
    test_source(TICKS_MONOTONIC);
    test_source(TICKS_PORTABLE);
    test_without_descriptors_the_cpu_timer_is_used();
    CHECK(foreign_signals == 1);
}

static struct sigaction replaced;
static volatile sig_atomic_t chained_signals;

static void forward_to_replaced(int signal, siginfo_t *info, void *interrupt)
{
    chained_signals++;
    replaced.sa_sigaction(signal, info, interrupt);
}

static void test_a_handler_that_comes_later_forwards_and_then_leaves(void)
{
    struct sigaction later = {.sa_sigaction = forward_to_replaced, .sa_flags = SA_SIGINFO};
    ticks = foreign_signals = 0;
    sigaction(SIGURG, &later, &replaced);
    CHECK(tick_signal_reclaim());
    tick_signal_raise();
    CHECK(ticks == 1 && chained_signals == 0);
    CHECK(raise(SIGURG) == 0 && chained_signals == 1 && foreign_signals == 1);

    sigaction(SIGURG, &replaced, NULL);
    CHECK(!tick_signal_reclaim());
    CHECK(raise(SIGURG) == 0 && chained_signals == 1 && foreign_signals == 2 && ticks == 1);
}

static void test_the_program_sees_its_own_handler_while_the_signal_is_released(void)
{
    struct sigaction seen;
    tick_signal_release(true);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = SIG_DFL}, &seen);
    CHECK(seen.sa_handler == on_foreign_signal && !tick_signal_reclaim());

    ticks = foreign_signals = 0;
    tick_signal_raise();
    CHECK(raise(SIGURG) == 0 && ticks == 1 && foreign_signals == 0);
}

static void read_byte(void *address)
{
    (void)*(volatile char *)address;
}

static void test_guard(void)
{
    struct sigaction foreign = {.sa_handler = on_foreign_signal};
    char readable = 0;
    void *unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    foreign_signals = 0;
    sigaction(SIGSEGV, &foreign, NULL);
    fault_guard_install();
    CHECK(fault_guard_is_installed());
    for (int round = 0; round < 3; round++)
        CHECK(!fault_guard_run(read_byte, unreadable) && fault_guard_run(read_byte, &readable));
    CHECK(foreign_signals == 0);

    if (!sigsetjmp(after_fault, 1)) read_byte(unreadable);
    CHECK(foreign_signals == 1);

    sigaction(SIGSEGV, &foreign, NULL);
    fault_guard_install();
    CHECK(!fault_guard_is_installed());
}

int main(void)
{
    test_ticks();
    test_a_handler_that_comes_later_forwards_and_then_leaves();
    test_the_program_sees_its_own_handler_while_the_signal_is_released();
    test_guard();
    return 0;
}
