// Tick sources and the fault guard, on real signals.
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "check.h"
#include "os/clock.h"
#include "os/fault_guard.h"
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
    if (source == TICKS_MONOTONIC || source == TICKS_PORTABLE) {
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
    CHECK(ticker.source == TICKS_CPU);
    ticker_close(&ticker);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void test_ticks(void)
{
    sigaction(SIGURG, &(struct sigaction){.sa_handler = on_foreign_signal}, NULL);
    CHECK(ticks_install(on_tick) && ticks_install(on_tick));
    CHECK(raise(SIGURG) == 0 && foreign_signals == 1 && ticks == 0);

    test_source(TICKS_AUTO);
    test_source(TICKS_CPU);
    test_source(TICKS_MONOTONIC);
    test_source(TICKS_PORTABLE);
    test_without_descriptors_the_cpu_timer_is_used();
    CHECK(foreign_signals == 1);

    sigaction(SIGURG, &(struct sigaction){.sa_handler = on_foreign_signal}, NULL);
    CHECK(!ticks_install(on_tick));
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
    test_guard();
    return 0;
}
