#include "vm/other_threads/thread_wakeup.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void vm_wakeup_init(struct vm_wakeup *wakeup)
{
    *wakeup = (struct vm_wakeup){0};
}

static VALUE sleep_unless_posted(VALUE argument)
{
    struct vm_wakeup *wakeup = (struct vm_wakeup *)argument;
    pthread_mutex_lock(&mutex);
    bool asleep = !wakeup->posted && vm_copy_thread(&wakeup->thread, rb_thread_current());
    wakeup->asleep = asleep;
    pthread_mutex_unlock(&mutex);
    if (asleep) rb_thread_sleep_deadly();
    return Qnil;
}

static VALUE end_sleep(VALUE argument)
{
    struct vm_wakeup *wakeup = (struct vm_wakeup *)argument;
    pthread_mutex_lock(&mutex);
    wakeup->asleep = wakeup->posted = false;
    pthread_mutex_unlock(&mutex);
    return Qnil;
}

void vm_wakeup_wait(struct vm_wakeup *wakeup)
{
    rb_ensure(sleep_unless_posted, (VALUE)wakeup, end_sleep, (VALUE)wakeup);
}

// Without the GVL, this call does what Ruby's own timer thread does to deliver a signal, and then
// marks the thread runnable. The mark can come just after the thread has looked for it, hence the
// repeats. The mutex keeps the thread inside vm_wakeup_wait meanwhile, so it cannot have ended.
bool vm_wakeup_post(struct vm_wakeup *wakeup, bool news)
{
    pthread_mutex_lock(&mutex);
    wakeup->posted |= news;
    bool waking = wakeup->posted && wakeup->asleep;
    if (waking) rb_thread_wakeup_alive((VALUE)&wakeup->thread);
    pthread_mutex_unlock(&mutex);
    return waking;
}

bool vm_wakeups_try_lock(void)
{
    return pthread_mutex_trylock(&mutex) == 0;
}

void vm_wakeups_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

void vm_wakeups_after_fork(void)
{
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
