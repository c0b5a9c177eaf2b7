#include "os/timer_thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "os/clock.h"
#include "os/tick_signal.h"

#define LONGEST_NAP (10 * MILLISECOND)

struct timer_slot {
    pthread_t thread;
    uint64_t period;
    uint64_t elapsed; // of the period, while not paused
    atomic_bool paused;
    atomic_bool sent;
    bool taken; // by a thread that has not exited
    struct timer_slot *next;
};

// Held while signalling, and by a thread as it exits: signalling one that has gone is undefined.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static struct timer_slot *slots;
static bool has_key, running;
static SIGNAL_SAFE_TLS struct timer_slot *own;

static void leave(void *argument)
{
    struct timer_slot *slot = argument;
    pthread_mutex_lock(&mutex);
    slot->period = 0;
    slot->taken = false;
    own = NULL;
    pthread_mutex_unlock(&mutex);
}

static struct timer_slot *free_slot(void)
{
    struct timer_slot *slot = slots;
    while (slot && slot->taken) slot = slot->next;
    if (slot || !(slot = calloc(1, sizeof *slot))) return slot;
    slot->next = slots;
    return slots = slot;
}

struct timer_slot *timer_thread_join(void)
{
    if (own) return own;

    pthread_mutex_lock(&mutex);
    has_key = has_key || pthread_key_create(&exit_key, leave) == 0;
    struct timer_slot *slot = has_key ? free_slot() : NULL;
    if (slot && pthread_setspecific(exit_key, slot) == 0) {
        slot->thread = pthread_self();
        slot->taken = true;
        own = slot;
    }
    pthread_mutex_unlock(&mutex);
    if (!own) errno = ENOMEM;
    return own;
}

// Returns how long to sleep, or 0 when no slot is left.
static uint64_t send_due_ticks(uint64_t elapsed)
{
    uint64_t nap = 0;
    for (struct timer_slot *slot = slots; slot; slot = slot->next) {
        if (slot->period == 0) continue;
        if (!atomic_load(&slot->paused)) slot->elapsed += elapsed;
        if (slot->elapsed >= slot->period) {
            slot->elapsed %= slot->period;
            atomic_store(&slot->sent, true);
            pthread_kill(slot->thread, TICK_SIGNAL);
        }
        nap = least(nap ? nap : LONGEST_NAP, slot->period);
    }
    return nap;
}

static void *keep_time(void *unused)
{
    for (uint64_t before = clock_now();;) {
        uint64_t now = clock_now();
        pthread_mutex_lock(&mutex);
        uint64_t nap = send_due_ticks(now - before);
        running = nap > 0;
        pthread_mutex_unlock(&mutex);
        if (nap == 0) return NULL;

        struct timespec length = clock_timespec(nap);
        nanosleep(&length, NULL);
        before = now;
    }
}

bool timer_thread_set(struct timer_slot *slot, uint64_t period, uint64_t first)
{
    pthread_mutex_lock(&mutex);
    slot->period = slot->taken ? period : 0;
    slot->elapsed = period - first;
    atomic_store(&slot->paused, false);
    if (period && !running) running = os_start_thread(keep_time);
    bool set = running || period == 0;
    pthread_mutex_unlock(&mutex);
    if (!set) errno = EAGAIN;
    return set;
}

void timer_thread_pause(struct timer_slot *slot, bool paused)
{
    atomic_store(&slot->paused, paused);
}

bool timer_thread_claim_tick(void)
{
    return own && atomic_exchange(&own->sent, false);
}

void timer_thread_before_fork(void)
{
    pthread_mutex_lock(&mutex);
}

void timer_thread_in_forking_parent(void)
{
    pthread_mutex_unlock(&mutex);
}

void timer_thread_after_fork(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    running = false;
    for (struct timer_slot *slot = slots; slot; slot = slot->next) {
        slot->period = 0;
        slot->taken = slot == own;
    }
}
