#include "samples/cpu_waits.h"

// Waking always takes a moment, so less than this is not told apart.
#define SHORTEST_CPU_WAIT (500 * MICROSECOND)

// Reading after every shorter wait would cost too much. Their part goes to the next long one.
#define SHORTEST_WAIT (3 * MILLISECOND)

// Likewise at the start of every recording, so a reading this recent will do.
#define RECENT (10 * MILLISECOND)

// These belong to the native thread, which can outlast a record.
static SIGNAL_SAFE_TLS uint64_t last_reading, read_at;

static uint64_t read_delay(uint64_t now)
{
    uint64_t reading = clock_cpu_wait(), delay = beyond(reading, last_reading);
    if (reading) last_reading = reading;
    read_at = now;
    return delay;
}

void cpu_waits_begin(struct thread *thread)
{
    if (thread->knows_cpu_wait || thread != thread_self()) return;
    if (beyond(thread->time.at, read_at) > RECENT) read_delay(thread->time.at);
    thread->knows_cpu_wait = true;
}

void cpu_waits_begin_new(struct thread *thread)
{
    thread->knows_cpu_wait = true;
}

uint64_t cpu_waits_take(struct thread *thread, uint64_t blocked, bool stall)
{
    struct unassigned_time *time = &thread->time.unassigned;
    if (blocked < (stall ? SHORTEST_CPU_WAIT : SHORTEST_WAIT) || thread != thread_self()) {
        if (stall && VM_HAS_GVL_EVENTS) unassigned_explain(time, blocked);
        return 0;
    }
    // With no GVL events, what looks like a stall may be any wait.
    uint64_t length = unassigned_take_cpu_wait(time, read_delay(thread->time.at), blocked,
                                               stall && VM_HAS_GVL_EVENTS);
    return length < SHORTEST_CPU_WAIT ? 0 : length;
}
