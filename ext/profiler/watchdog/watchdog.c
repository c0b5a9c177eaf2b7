#include "watchdog/watchdog.h"

#include <unistd.h>

#include "os/wakeup.h"
#include "thread_dump/from_native.h"
#include "vm/other_threads/thread_wakeup.h"
#include "watchdog/stalled_profile.h"
#include "watchdog/stuck_report.h"

#define PERIOD (50 * MILLISECOND)

// Ruby code gives up the GVL every two periods.
enum { PERIODS_OF_A_STALL = 8 };

// Only a holder of the GVL changes the list, so GC and the child of a fork always find it whole.
static pthread_mutex_t mutex;
static struct deadline *first;
static bool started, parked, added;
static struct wakeup work_came;
static struct vm_wakeup ruby_thread;
static profile_writer *write_profile;

// What was gathered under the mutex, to be written without it.
struct evidence {
    struct thread_dump *dump;
    struct blob report;
    struct profile profile;
    struct vec file; // empty if there is no profile
};

// A deadline cannot stop while the mutex is held, so its recording goes on pinning its frames.
static bool gather(struct deadline *deadline, struct evidence *evidence)
{
    if (!(evidence->dump = dump_from_native(deadline->record))) return false;

    deadline->logged = true;
    profile_init(&evidence->profile);
    vec_init(&evidence->file, 1, heap_allocator);
    if (!NIL_P(deadline->sampler) &&
        stalled_profile(&evidence->profile, deadline, &evidence->dump->text))
        vec_append(&evidence->file, deadline->file.items, deadline->file.count);
    evidence->report = stuck_report(&evidence->dump->text, deadline, NULL);
    return true;
}

static void save_profile(const struct evidence *evidence)
{
    const char *folder = evidence->file.items, *end = folder + evidence->file.count;
    const char *name = folder + strlen(folder) + 1;
    struct blobs comments;
    blobs_init(&comments);
    uint32_t id;
    for (const char *text = name; (text += strlen(text) + 1) < end;)
        blobs_intern(&comments, text, strlen(text), &id);
    write_profile(folder, name, &evidence->profile, &comments);
    blobs_free(&comments);
}

static void publish(struct evidence *evidence)
{
    if (evidence->file.count > 0) save_profile(evidence);
    for (struct blob rest = evidence->report; rest.length > 0;) {
        ssize_t written = write(STDERR_FILENO, rest.bytes, rest.length);
        if (written <= 0) break;
        rest = (struct blob){rest.bytes + written, rest.length - (size_t)written};
    }
    vec_free(&evidence->file);
    profile_free(&evidence->profile);
    thread_dump_free(evidence->dump);
}

// A suspended fiber's stack must wait for Ruby.
static bool report_one(void)
{
    pthread_mutex_lock(&mutex);
    struct deadline *each = first;
    while (each && !(each->overdue && !each->logged && deadline_is_on_thread(each)))
        each = each->next;
    struct evidence evidence;
    bool gathered = each && gather(each, &evidence);
    pthread_mutex_unlock(&mutex);

    if (gathered) publish(&evidence);
    return gathered;
}

// Whether any has passed. The thread parks only after a period with no work at all, so that a busy
// server's requests need not wake it.
static bool find_overdue(bool *park)
{
    bool any = false;
    pthread_mutex_lock(&mutex);
    uint64_t now = clock_now();
    for (struct deadline *each = first; each; each = each->next)
        any |= each->overdue = now - each->began >= each->limit;
    *park = parked = !first && !added;
    added = false;
    pthread_mutex_unlock(&mutex);
    return any;
}

static void *watch(void *unused)
{
    const void *holder = NULL;
    for (int periods_held = 0;;) {
        bool park, overdue = find_overdue(&park);
        if (overdue) vm_wakeup_post(&ruby_thread, true);

        const void *earlier = holder;
        holder = overdue ? thread_dump_gvl_holder() : NULL;
        periods_held = holder && holder == earlier ? periods_held + 1 : 0;
        while (periods_held >= PERIODS_OF_A_STALL && report_one()) continue;

        if (park) wakeup_wait(&work_came);
        struct timespec period = clock_timespec(PERIOD);
        nanosleep(&period, NULL);
    }
    return NULL;
}

bool watchdog_start(void)
{
    return started || (started = os_start_thread(watch));
}

static void unlink_deadline(struct deadline *deadline)
{
    *(deadline->previous ? &deadline->previous->next : &first) = deadline->next;
    if (deadline->next) deadline->next->previous = deadline->previous;
}

void watchdog_add(struct deadline *deadline)
{
    pthread_mutex_lock(&mutex);
    if (!deadline->running && !deadline->taken) {
        deadline->previous = NULL;
        deadline->next = first;
        if (first) first->previous = deadline;
        first = deadline;
    }
    bool was_parked = parked;
    deadline->running = added = true;
    parked = false;
    pthread_mutex_unlock(&mutex);
    if (was_parked) wakeup_post(&work_came);
}

void watchdog_remove(struct deadline *deadline)
{
    if (!deadline->running) return;

    pthread_mutex_lock(&mutex);
    if (!deadline->taken) unlink_deadline(deadline);
    deadline->running = false;
    pthread_mutex_unlock(&mutex);
}

void watchdog_set_recording(struct deadline *deadline, VALUE sampler, struct vec *file)
{
    pthread_mutex_lock(&mutex);
    struct vec earlier = deadline->file;
    deadline->sampler = sampler;
    deadline->file = *file;
    *file = earlier;
    pthread_mutex_unlock(&mutex);
}

struct deadline *watchdog_take_overdue(void)
{
    for (;; vm_wakeup_wait(&ruby_thread)) {
        pthread_mutex_lock(&mutex);
        struct deadline *each = first;
        while (each && !each->overdue) each = each->next;
        if (each) {
            unlink_deadline(each);
            each->taken = true;
        }
        pthread_mutex_unlock(&mutex);
        if (each) return each;
    }
}

// Work that a child goes on with is still its parent's to report.
static void reset(void)
{
    for (; first; first = first->next) first->taken = true;
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    started = parked = false;
    wakeup_init(&work_came);
    vm_wakeup_init(&ruby_thread);
}

static void mark_running(void *unused)
{
    for (const struct deadline *each = first; each; each = each->next) rb_gc_mark(each->self);
}

void watchdog_init(profile_writer *writer)
{
    static const rb_data_type_t root_type = {"Profiler watchdog", {.dmark = mark_running}};
    write_profile = writer;
    reset();
    pthread_atfork(NULL, NULL, reset);
    rb_gc_register_mark_object(rb_data_typed_object_wrap(0, (void *)&first, &root_type));
}
