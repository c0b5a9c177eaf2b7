#include "thread_dump/from_native.h"

#include "hooks/gvl_events.h"
#include "hooks/thread_events.h"
#include "os/fault_guard.h"
#include "session/process.h"
#include "storage/recordings.h"

#define LONGEST_WAIT (100 * MILLISECOND)

struct reading {
    bool (*step)(void *argument, size_t index);
    void *argument;
};

void dump_prepare_native(void)
{
    process_watch_threads();
    fault_guard_install();
    vm_prepare_reading();
    thread_events_keep_names();
    if (VM_WALKS_OTHER_THREADS) gvl_events_keep_states();
}

static bool pause_until(uint64_t deadline)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return clock_now() < deadline;
}

bool dump_lock_sampler(void)
{
    uint64_t deadline = clock_now() + LONGEST_WAIT;
    while (!sampler_try_lock())
        if (!pause_until(deadline)) return false;
    return true;
}

// Compaction protects the heap's pages and takes over the fault signals, with a handler that only
// Ruby's threads may run. A collection marks our roots first, and needs the sampler's lock for
// that. Returns NULL with the lock held, or else why nothing can be read.
static const char *keep_gc_out(void)
{
    const char *obstacle = "threads could not be read without the GVL";
    uint64_t deadline = clock_now() + LONGEST_WAIT;
    while (dump_lock_sampler()) {
        if (recordings.shut_down)
            obstacle = "it is exiting";
        else if (rb_during_gc())
            obstacle = "GC is running, and meanwhile this build cannot read threads";
        else if (fault_guard_is_installed())
            return NULL;
        sampler_unlock();
        if (!pause_until(deadline)) break;
    }
    return obstacle;
}

// The lock is let go after each step, so that the program hardly waits.
static const char *read_in_place(const struct reading *reading)
{
    const char *obstacle = NULL;
    fault_guard_admit_faults(true);
    bool more = true;
    for (size_t index = 0; more && !(obstacle = keep_gc_out()); index++) {
        more = reading->step(reading->argument, index);
        sampler_unlock();
    }
    fault_guard_admit_faults(false);
    return obstacle;
}

static void read_isolated(void *argument)
{
    const struct reading *reading = argument;
    for (size_t index = 0; reading->step(reading->argument, index); index++) continue;
}

void dump_read_from_native(struct dump_text *text, bool (*step)(void *argument, size_t index),
                           void *argument)
{
    struct reading reading = {step, argument};
    vm_begin_reading();
    enum isolation outcome = fault_guard_run_isolated(read_isolated, &reading);
    const char *obstacle = outcome == ISOLATION_FAILED ? "some threads could not be read" : NULL;
    if (outcome == ISOLATION_UNAVAILABLE) obstacle = read_in_place(&reading);
    vm_end_reading();
    if (obstacle) dump_text_note(text, TAG_CAVEAT, obstacle);
}

static bool write_thread(void *argument, size_t index)
{
    struct thread_dump *dump = argument;
    if (index == 0) thread_dump_find_states(dump);
    return index < dump->count && thread_dump_write(dump, index);
}

struct thread_dump *dump_from_native(const struct thread *only)
{
    struct thread_dump *dump = thread_dump_new();
    if (!dump) return NULL;

    for (const struct thread *record = NULL; (record = threads_next(record));) {
        if (only && record != only) continue;
        if (!thread_dump_add(dump, record, record->value, LOAD(record->tid))) break;
    }
    dump_read_from_native(&dump->text, write_thread, dump);
    return dump;
}
