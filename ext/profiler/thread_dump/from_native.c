#include "thread_dump/from_native.h"

#include "hooks/gvl_events.h"
#include "hooks/thread_events.h"
#include "os/fault_guard.h"
#include "session/process.h"
#include "storage/recordings.h"

void dump_prepare_native(void)
{
    process_watch_threads();
    fault_guard_install();
    vm_prepare_reading();
    thread_events_keep_names();
    if (VM_WALKS_OTHER_THREADS) gvl_events_keep_states();
}

static void write_isolated(void *argument)
{
    struct thread_dump *dump = argument;
    thread_dump_find_states(dump);
    for (size_t index = 0; index < dump->count && thread_dump_write(dump, index); index++) continue;
}

// Compaction protects the heap's pages and takes over the fault signals, with a handler that only
// Ruby's threads may run. A collection marks our roots first, and needs this lock for that.
// Returns NULL with the lock held, or else why nothing can be read.
static const char *keep_gc_out(void)
{
    const char *obstacle = "threads could not be read without the GVL";
    uint64_t deadline = clock_now() + 100 * MILLISECOND;
    for (; clock_now() < deadline; nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL)) {
        if (!sampler_try_lock()) continue;
        if (recordings.shut_down)
            obstacle = "it is exiting";
        else if (rb_during_gc())
            obstacle = "GC is running, and meanwhile this build cannot read threads";
        else if (fault_guard_is_installed())
            return NULL;
        sampler_unlock();
    }
    return obstacle;
}

// The lock is let go after each thread, so that the program hardly waits.
static void write_in_place(struct thread_dump *dump)
{
    const char *obstacle = keep_gc_out();
    if (!obstacle) {
        thread_dump_find_states(dump);
        sampler_unlock();
    }
    for (size_t index = 0; index < dump->count && !obstacle; index++) {
        if ((obstacle = keep_gc_out())) break;
        bool has_room = thread_dump_write(dump, index);
        sampler_unlock();
        if (!has_room) break;
    }
    if (obstacle) dump_text_note(&dump->text, TAG_CAVEAT, obstacle);
}

struct thread_dump *dump_from_native(const struct thread *only)
{
    struct thread_dump *dump = thread_dump_new();
    if (!dump) return NULL;

    for (const struct thread *record = NULL; (record = threads_next(record));) {
        if (only && record != only) continue;
        if (!thread_dump_add(dump, record, record->value, LOAD(record->tid))) break;
    }
    vm_begin_reading();
    enum isolation outcome = fault_guard_run_isolated(write_isolated, dump);
    if (outcome == ISOLATION_UNAVAILABLE) {
        fault_guard_admit_faults(true);
        write_in_place(dump);
        fault_guard_admit_faults(false);
    }
    vm_end_reading();
    if (outcome == ISOLATION_FAILED)
        dump_text_note(&dump->text, TAG_CAVEAT, "some threads could not be read");
    return dump;
}
