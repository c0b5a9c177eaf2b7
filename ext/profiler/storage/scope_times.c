#include "storage/scope_times.h"

#include <stdatomic.h>

#include "os/clock.h"

// The first log has an entry for each 8 ms in which a scope was opened, and each further one
// reaches back 16 times as far.
enum { LOGS = 5, ENTRIES = 1024, FINEST_SHIFT = 23, STEP_SHIFT = 4 };

static struct log {
    _Atomic uint64_t count;
    uint64_t last_period;
    struct {
        uint64_t time;
        uint32_t moment;
    } entries[ENTRIES];
} logs[LOGS];

void scope_times_note(const struct scope *scope)
{
    uint64_t now = clock_now(), period = now >> FINEST_SHIFT;
    for (struct log *log = logs; log < logs + LOGS; log++, period >>= STEP_SHIFT) {
        if (log->last_period == period + 1) break;
        log->last_period = period + 1;
        log->entries[log->count % ENTRIES].time = now;
        log->entries[log->count % ENTRIES].moment = scope->opened_at;
        log->count++;
    }
}

// The oldest entry is left alone, since it may be being replaced.
uint64_t scope_times_opening(const struct scope *scope)
{
    for (const struct log *log = logs; log < logs + LOGS; log++) {
        uint64_t count = log->count, oldest = beyond(count, ENTRIES - 1);
        for (uint64_t index = count; index-- > oldest;)
            if ((int32_t)(scope->opened_at - log->entries[index % ENTRIES].moment) >= 0)
                return log->entries[index % ENTRIES].time;
    }
    return 0;
}
