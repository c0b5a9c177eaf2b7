#include "threads/thread_list.h"

static struct thread *_Atomic all;
static struct thread *free_records, *followed_threads;
static size_t count;

// Lets a thread that has no record skip the search until another has been added.
static atomic_uint additions;
static SIGNAL_SAFE_TLS unsigned additions_seen;
static SIGNAL_SAFE_TLS struct thread *self;

struct thread *thread_self(void)
{
    os_tid tid = os_thread_id();
    if (self && LOAD(self->tid) == tid) return self;

    unsigned now = atomic_load(&additions);
    if (additions_seen == now) return NULL;
    for (struct thread *each = all; each; each = each->next)
        if (atomic_load(&each->tid) == tid) return self = each;
    additions_seen = now;
    return NULL;
}

struct thread *threads_next(const struct thread *previous)
{
    struct thread *next = previous ? previous->next : all;
    while (next && LOAD(next->tid) == 0) next = next->next;
    return next;
}

struct thread *threads_find(VALUE value)
{
    struct thread *thread = NULL;
    while ((thread = threads_next(thread)) && thread->value != value) continue;
    return thread;
}

size_t threads_count(void)
{
    return count;
}

static struct thread *take_record(void)
{
    struct thread *thread = free_records;
    if (thread) {
        free_records = thread->next_free;
    } else if ((thread = aligned_alloc(CACHE_LINE, sizeof *thread))) {
        *thread = (struct thread){.next = all};
        all = thread;
    }
    return thread;
}

void thread_set_id(struct thread *thread, os_tid tid)
{
    atomic_store(&thread->tid, tid);
    atomic_fetch_add(&additions, 1);
}

struct thread *threads_add(VALUE value, VALUE identity, VALUE chain, os_tid tid)
{
    struct thread *thread = take_record();
    if (!thread) return NULL;

    thread_init(thread, value, identity, chain);
    thread_set_id(thread, tid);
    count++;
    return thread;
}

void threads_remove(struct thread *thread)
{
    STORE(thread->tid, 0);
    thread_set_followed(thread, false);
    thread_free(thread);
    thread->next_free = free_records;
    free_records = thread;
    count--;
}

void threads_mark(void)
{
    for (struct thread *thread = NULL; (thread = threads_next(thread));) thread_mark(thread);
}

struct thread *threads_followed(void)
{
    return followed_threads;
}

void thread_set_followed(struct thread *thread, bool followed)
{
    if (thread->followed == followed) return;

    thread->followed = followed;
    if (followed) {
        thread->next_followed = followed_threads;
        followed_threads = thread;
        return;
    }
    struct thread **link = &followed_threads;
    while (*link != thread) link = &(*link)->next_followed;
    *link = thread->next_followed;
}

void thread_give_way(uint64_t *holding_since)
{
    const struct thread *thread = thread_self();
    if (!thread || !thread->timer.ignored || clock_now() - *holding_since < MILLISECOND) return;
    rb_thread_schedule();
    *holding_since = clock_now();
}
