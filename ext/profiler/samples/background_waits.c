#include "samples/background_waits.h"

#include "threads/thread_list.h"

static void subtract_thread(struct recording *recording, VALUE identity, uint64_t *wall,
                            bool remove)
{
    const struct table *entries = &recording->samples.entries;
    for (uint32_t id = 1; id <= table_count(entries); id++) {
        struct entry *entry = table_at(entries, id);
        const struct context *context = stack_table_context_at(&recordings.stacks, entry->context);
        if (context->thread != identity) continue;
        if (context->state != STATE_BLOCKED && context->state != STATE_GVL_WAIT) continue;

        wall[context->state] -= entry->values[WALL];
        if (remove) entry->values[SAMPLES] = entry->values[WALL] = 0;
    }
}

void background_waits_subtract(struct recording *recording, uint64_t *wall, bool remove)
{
    if (!recording->options.request) return;
    for (struct thread *thread = threads_followed(); thread; thread = thread->next_followed)
        if (thread->identity != recording->thread && !thread->fiber.runs_task &&
            recording_covers(recording, thread->fiber.scope))
            subtract_thread(recording, thread->identity, wall, remove);
}
