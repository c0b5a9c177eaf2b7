// Lets one thread sleep until another has news. macOS has no unnamed semaphores. Not for signal
// handlers.
#ifndef PROFILER_OS_WAKEUP_H
#define PROFILER_OS_WAKEUP_H

#include <pthread.h>
#include <stdbool.h>

struct wakeup {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    bool posted;
};

static inline void wakeup_init(struct wakeup *wakeup)
{
    *wakeup = (struct wakeup){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false};
}

static inline void wakeup_post(struct wakeup *wakeup)
{
    pthread_mutex_lock(&wakeup->mutex);
    wakeup->posted = true;
    pthread_mutex_unlock(&wakeup->mutex);
    pthread_cond_signal(&wakeup->condition);
}

// Returns at once if there has been a post since the last wait.
static inline void wakeup_wait(struct wakeup *wakeup)
{
    pthread_mutex_lock(&wakeup->mutex);
    while (!wakeup->posted) pthread_cond_wait(&wakeup->condition, &wakeup->mutex);
    wakeup->posted = false;
    pthread_mutex_unlock(&wakeup->mutex);
}

#endif
