// Whom the timer thread signals, and whom it leaves alone. Nothing here depends on speed.
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "check.h"
#include "os/clock.h"
#include "os/tick_signal.h"
#include "os/timer_thread.h"

#define PERIOD (200 * MICROSECOND)

static SIGNAL_SAFE_TLS volatile int ticks;

static void on_tick(ucontext_t *interrupt)
{
    ticks++;
}

static void compute_until_ticks(int wanted)
{
    uint64_t end = clock_cpu(os_thread_id()) + 60 * SECOND;
    for (int before = ticks; ticks - before < wanted;) CHECK(clock_cpu(os_thread_id()) < end);
}

static void compute_for(uint64_t cpu)
{
    for (uint64_t end = clock_cpu(os_thread_id()) + cpu; clock_cpu(os_thread_id()) < end;) continue;
}

// One tick may be on its way as the wait begins.
static void test_a_thread_that_waits_gets_no_ticks_and_gets_them_again_after(void)
{
    struct timer_slot *slot = timer_thread_join(os_thread_id(), PERIOD);
    compute_until_ticks(5);
    int interruptions = 0;
    while (poll(NULL, 0, 100) < 0) interruptions++;
    CHECK(interruptions <= 5); // of 500 periods
    compute_until_ticks(5);
    timer_thread_leave(slot);
}

// The waits are too short for the timer thread to look twice, so any tick in one is a late one.
static void test_no_tick_crosses_a_pause(void)
{
    struct timer_slot *slot = timer_thread_join(os_thread_id(), 20 * MILLISECOND);
    for (int before = ticks; ticks - before < 5;) {
        compute_for(random_below(100) * MICROSECOND);
        timer_thread_pause(slot);
        int at_pause = ticks;
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0 && ticks == at_pause);
        timer_thread_resume(slot);
    }
    timer_thread_leave(slot);
}

static void test_a_long_pause_ends_with_ticks(void)
{
    struct timer_slot *slot = timer_thread_join(os_thread_id(), PERIOD);
    for (int round = 0; round < 3; round++) {
        timer_thread_pause(slot);
        CHECK(poll(NULL, 0, 20) == 0);
        timer_thread_resume(slot);
        compute_until_ticks(3);
    }
    timer_thread_leave(slot);
}

static _Atomic os_tid other;

static void *compute_unannounced(void *unused)
{
    other = os_thread_id();
    compute_until_ticks(1);
    timer_thread_introduce();
    compute_until_ticks(3);
    return NULL;
}

// The slot of one that has gone is not given to the next, whose ticks its leaving would then end.
static void test_another_thread_can_be_given_ticks_and_can_end_with_them(void)
{
    pthread_t thread;
    struct timer_slot *before = NULL;
    for (int round = 0; round < 3; round++) {
        other = 0;
        CHECK(pthread_create(&thread, NULL, compute_unannounced, NULL) == 0);
        while (other == 0) sched_yield();
        struct timer_slot *slot = timer_thread_join(other, PERIOD);
        CHECK(slot && slot != before);
        if (before) timer_thread_leave(before);
        pthread_join(thread, NULL);
        before = slot;
    }
    timer_thread_leave(before);
}

int main(void)
{
    tick_signal_install(on_tick);
    test_a_thread_that_waits_gets_no_ticks_and_gets_them_again_after();
    test_no_tick_crosses_a_pause();
    test_a_long_pause_ends_with_ticks();
    test_another_thread_can_be_given_ticks_and_can_end_with_them();
    return 0;
}
