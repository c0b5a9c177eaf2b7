#include "os/timer_thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "os/clock.h"
#include "os/interrupt.h"
#include "os/system.h"

#define NEVER UINT64_MAX

// The thread outlives the last slot by this, so that a recording for each request does not start
// one.
#define LINGER (10 * MILLISECOND)

// An idle thread that never said it would wait is looked at less and less often, but this often at
// least, or once for each LOOK_BUDGET times the number of threads.
#define LONGEST_GAP (20 * MILLISECOND)
#define LOOK_BUDGET (500 * MICROSECOND)

// A run that lasts this long is taken for computing, rather than for a step between two waits.
#define SHORTEST_RUN (120 * MICROSECOND)

// What a slot's thread last said. The timer thread turns JUST_ into plain once it has seen it.
enum state { RUNNING, JUST_RESUMED, PAUSED, JUST_PAUSED };

// A slot is free when it has no period and no thread that introduced itself.
struct timer_slot {
    _Atomic os_tid tid;
    _Atomic enum state state;
    atomic_bool sent;
    atomic_bool neglected; // it is not looked at every period
    struct timer_slot *next;

    bool introduced;
    pthread_t thread;
    uint64_t period;
    uint64_t due;
    uint64_t looked_at;
    uint64_t active_at;
    uint64_t cpu;    // at `looked_at`
    uint64_t credit; // CPU time that no tick has stood for yet, plus a period
    unsigned paused_looks;
    bool looks_again;
};

// Held while signalling, and by a thread as it exits: signalling one that has gone is undefined.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_key_t exit_key;
static struct timer_slot *_Atomic slots; // never freed
static unsigned ticking;                 // how many have a period
static uint64_t wake_at;
static bool has_key, alive;
static SIGNAL_SAFE_TLS struct timer_slot *own;

// Slots of one period come due together. Where in the period a slot starts is then as good as
// random.
static uint64_t next_multiple(uint64_t now, uint64_t gap)
{
    return (now / gap + 1) * gap;
}

static bool is_paused(enum state state)
{
    return state == PAUSED || state == JUST_PAUSED;
}

// Either this sees a new pause, or timer_thread_pause sees `sent`.
static void send(struct timer_slot *slot, enum state judged)
{
    // A thread that shares its CPU would otherwise get more ticks than its CPU time calls for.
    if (slot->credit < slot->period) return;
    slot->credit -= slot->period;

    bool was_sent = atomic_exchange(&slot->sent, true);
    enum state state = atomic_load(&slot->state);
    bool done = false;
    if (state == judged || !is_paused(state))
        done = slot->introduced ? pthread_kill(slot->thread, TICK_SIGNAL) == 0
                                : system_signal_unknown_thread(slot->tid, TICK_SIGNAL);
    if (!done && !was_sent) atomic_store(&slot->sent, false);
}

// The CPU time since the last reading.
static uint64_t read_cpu(struct timer_slot *slot, uint64_t now)
{
    uint64_t cpu = clock_cpu(slot->tid), spent = beyond(cpu, slot->cpu);
    if (SYSTEM_CPU_CLOCK_LAGS && !os_thread_sleeps(slot->tid)) spent = now - slot->looked_at;
    slot->credit = least(slot->credit + spent, 4 * slot->period);
    slot->cpu = cpu;
    slot->looked_at = now;
    return spent;
}

// A thread that has mostly waited is about to wait again, unless a second look finds it still at
// work. One that has just resumed will pause before it waits, which is safe.
static void look_at_running(struct timer_slot *slot, bool just_resumed, uint64_t now)
{
    uint64_t elapsed = now - slot->looked_at, spent = read_cpu(slot, now), gap = slot->period;
    bool busy = just_resumed || spent >= most(elapsed, SHORTEST_RUN) / 2;
    bool awake = spent && slot->credit >= gap && !os_thread_sleeps(slot->tid);
    if (awake && busy) send(slot, RUNNING);
    if (spent) slot->active_at = now;

    uint64_t longest = least((now - slot->active_at) / 4, most(LONGEST_GAP, ticking * LOOK_BUDGET));
    while (2 * gap <= longest) gap *= 2;
    slot->looks_again = awake && !busy && !slot->looks_again;
    slot->due = slot->looks_again ? now + SHORTEST_RUN : next_multiple(now, gap);
    atomic_store(&slot->neglected, gap > slot->period);
}

// Most pauses are short, so the first look makes no system call, and the second only reads the
// clock. A thread that is found waiting is left alone until it resumes.
static void look_at_paused(struct timer_slot *slot, uint64_t now)
{
    unsigned looks = ++slot->paused_looks;
    if (looks == 1) return;
    uint64_t gap = now - slot->looked_at, spent = read_cpu(slot, now);
    if (looks == 2) return;

    if (spent >= gap / 2 && !os_thread_sleeps(slot->tid)) send(slot, PAUSED);
    if (spent || (looks > 3 && !os_thread_sleeps(slot->tid))) return;

    // Either this sees the thread resume, or timer_thread_resume sees `neglected`.
    atomic_store(&slot->neglected, true);
    if (atomic_load(&slot->state) == PAUSED) slot->due = NEVER;
}

static void look(struct timer_slot *slot, uint64_t now)
{
    enum state state = atomic_load(&slot->state), expected = state;
    atomic_compare_exchange_strong(&slot->state, &expected, is_paused(state) ? PAUSED : RUNNING);
    if (state != PAUSED) slot->paused_looks = 0;
    slot->due = next_multiple(now, slot->period);
    if (is_paused(state))
        look_at_paused(slot, now);
    else
        look_at_running(slot, state == JUST_RESUMED, now);
}

// macOS has no timed wait on the monotonic clock, but turns this one into a length at once.
static void sleep_until(uint64_t time)
{
    wake_at = time;
    if (time == NEVER) {
        pthread_cond_wait(&changed, &mutex);
        return;
    }
    // A sweep that outlasts the period must still let others have the mutex.
    struct timespec end =
        clock_timespec(clock_unix() + most(beyond(time, clock_now()), 20 * MICROSECOND));
    pthread_cond_timedwait(&changed, &mutex, &end);
}

static void *keep_time(void *unused)
{
    pthread_mutex_lock(&mutex);
    for (bool lingered = false; ticking || !lingered;) {
        uint64_t now = clock_now(), next = ticking ? NEVER : now + LINGER;
        lingered = !ticking;
        for (struct timer_slot *slot = slots; slot; slot = slot->next) {
            if (slot->period == 0) continue;
            if (slot->due <= now) look(slot, now);
            next = least(next, slot->due);
        }
        sleep_until(next);
    }
    alive = false;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void schedule(struct timer_slot *slot)
{
    slot->active_at = clock_now();
    slot->due = next_multiple(slot->active_at, slot->period);
    if (slot->due < wake_at) pthread_cond_signal(&changed);
}

static struct timer_slot *slot_for(os_tid tid)
{
    struct timer_slot *slot = slots, *spare = NULL;
    for (; slot && slot->tid != tid; slot = slot->next)
        if (slot->tid == 0) spare = slot;
    if (slot) return slot;

    if (!spare && (spare = calloc(1, sizeof *spare))) {
        spare->next = slots;
        slots = spare;
    }
    if (!spare) return NULL;
    atomic_store(&spare->sent, false);
    spare->tid = tid;
    return spare;
}

static void free_if_unused(struct timer_slot *slot)
{
    if (!slot->introduced && slot->period == 0) slot->tid = 0;
}

// A slot that still has a period keeps it until it leaves, but its clock no longer moves.
static void on_thread_exit(void *argument)
{
    struct timer_slot *slot = argument;
    pthread_mutex_lock(&mutex);
    slot->introduced = false;
    slot->due = NEVER;
    free_if_unused(slot);
    pthread_mutex_unlock(&mutex);
}

static void introduce(void)
{
    has_key = has_key || pthread_key_create(&exit_key, on_thread_exit) == 0;
    struct timer_slot *slot = has_key ? slot_for(os_thread_id()) : NULL;
    if (!slot) return;
    slot->thread = pthread_self();
    slot->introduced = pthread_setspecific(exit_key, slot) == 0;
    if (slot->introduced) own = slot;
    free_if_unused(slot);
}

static void attend_to(struct timer_slot *slot)
{
    if (!atomic_load(&slot->neglected)) return;
    pthread_mutex_lock(&mutex);
    atomic_store(&slot->neglected, false);
    if (slot->period) schedule(slot);
    pthread_mutex_unlock(&mutex);
}

void timer_thread_introduce(void)
{
    if (!own) {
        pthread_mutex_lock(&mutex);
        introduce();
        pthread_mutex_unlock(&mutex);
    }
    if (own) attend_to(own);
}

struct timer_slot *timer_thread_join(os_tid tid, uint64_t period)
{
    pthread_mutex_lock(&mutex);
    if (!own && tid == os_thread_id()) introduce();
    alive = alive || os_start_thread(keep_time);
    int error = alive ? ENOMEM : EAGAIN;
    struct timer_slot *slot = alive ? slot_for(tid) : NULL;
    if (slot) {
        ticking += slot->period == 0;
        slot->period = slot->credit = period;
        slot->cpu = clock_cpu(tid);
        slot->looked_at = clock_now();
        atomic_store(&slot->state, slot == own ? JUST_RESUMED : RUNNING);
        atomic_store(&slot->neglected, false);
        schedule(slot);
    }
    pthread_mutex_unlock(&mutex);
    if (!slot) errno = error;
    return slot;
}

void timer_thread_leave(struct timer_slot *slot)
{
    pthread_mutex_lock(&mutex);
    ticking -= slot->period != 0;
    slot->period = 0;
    free_if_unused(slot);
    if (ticking == 0 && wake_at > clock_now() + LINGER) pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
}

// Once the timer thread has let go of the mutex, its signal is pending. Any system call takes it.
void timer_thread_pause(struct timer_slot *slot)
{
    atomic_store(&slot->state, JUST_PAUSED);
    if (!atomic_load(&slot->sent)) return;

    sigset_t mask;
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
}

void timer_thread_resume(struct timer_slot *slot)
{
    atomic_store(&slot->state, JUST_RESUMED);
    attend_to(slot);
}

bool timer_thread_claim_tick(void)
{
    os_tid tid = os_thread_id();
    struct timer_slot *slot = own && own->tid == tid ? own : slots;
    while (slot && slot->tid != tid) slot = slot->next;
    return slot && atomic_exchange(&slot->sent, false);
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
    changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    os_forget_thread_id();
    alive = false;
    ticking = 0;
    for (struct timer_slot *slot = slots; slot; slot = slot->next) {
        slot->period = 0;
        slot->introduced = slot == own;
        slot->tid = slot == own ? os_thread_id() : 0;
        atomic_store(&slot->sent, false);
    }
}
