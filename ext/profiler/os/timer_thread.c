#include "os/timer_thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "os/clock.h"

#define LONGEST_NAP (10 * MILLISECOND)

struct beat {
    pthread_t thread;
    uint64_t period;
    uint64_t elapsed; // of the period, while not paused
    atomic_bool paused;
    atomic_bool sent;
    bool taken; // by a thread that has not exited
    struct beat *next;
};

// Held while signalling, and by a thread as it exits: signalling one that has gone is undefined.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static struct beat *beats;
static bool has_key, beating;
static SIGNAL_SAFE_TLS struct beat *own;

static void leave(void *argument)
{
    struct beat *beat = argument;
    pthread_mutex_lock(&mutex);
    beat->period = 0;
    beat->taken = false;
    own = NULL;
    pthread_mutex_unlock(&mutex);
}

static struct beat *free_beat(void)
{
    struct beat *beat = beats;
    while (beat && beat->taken) beat = beat->next;
    if (beat || !(beat = calloc(1, sizeof *beat))) return beat;
    beat->next = beats;
    return beats = beat;
}

struct beat *metronome_join(void)
{
    if (own) return own;

    pthread_mutex_lock(&mutex);
    has_key = has_key || pthread_key_create(&exit_key, leave) == 0;
    struct beat *beat = has_key ? free_beat() : NULL;
    if (beat && pthread_setspecific(exit_key, beat) == 0) {
        beat->thread = pthread_self();
        beat->taken = true;
        own = beat;
    }
    pthread_mutex_unlock(&mutex);
    if (!own) errno = ENOMEM;
    return own;
}

// Returns how long to sleep, or 0 when no beat is left.
static uint64_t strike(uint64_t elapsed)
{
    uint64_t nap = 0;
    for (struct beat *beat = beats; beat; beat = beat->next) {
        if (beat->period == 0) continue;
        if (!atomic_load(&beat->paused)) beat->elapsed += elapsed;
        if (beat->elapsed >= beat->period) {
            beat->elapsed %= beat->period;
            atomic_store(&beat->sent, true);
            pthread_kill(beat->thread, SIGURG);
        }
        nap = least(nap ? nap : LONGEST_NAP, beat->period);
    }
    return nap;
}

static void *keep_time(void *unused)
{
    for (uint64_t before = clock_now();;) {
        uint64_t now = clock_now();
        pthread_mutex_lock(&mutex);
        uint64_t nap = strike(now - before);
        beating = nap > 0;
        pthread_mutex_unlock(&mutex);
        if (nap == 0) return NULL;

        struct timespec length = clock_timespec(nap);
        nanosleep(&length, NULL);
        before = now;
    }
}

bool metronome_set(struct beat *beat, uint64_t period)
{
    pthread_mutex_lock(&mutex);
    beat->period = beat->taken ? period : 0;
    beat->elapsed = 0;
    atomic_store(&beat->paused, false);
    if (period && !beating) beating = os_start_thread(keep_time);
    bool set = beating || period == 0;
    pthread_mutex_unlock(&mutex);
    if (!set) errno = EAGAIN;
    return set;
}

void metronome_pause(struct beat *beat, bool paused)
{
    atomic_store(&beat->paused, paused);
}

bool metronome_claim_tick(void)
{
    return own && atomic_exchange(&own->sent, false);
}

void metronome_before_fork(void)
{
    pthread_mutex_lock(&mutex);
}

void metronome_in_forking_parent(void)
{
    pthread_mutex_unlock(&mutex);
}

void metronome_after_fork(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    beating = false;
    for (struct beat *beat = beats; beat; beat = beat->next) {
        beat->period = 0;
        beat->taken = beat == own;
    }
}
