#include "threads/gvl_history.h"

#include "os/clock.h"

enum { HOLDS = 256, MOST_PROBES = 64 };

struct hold {
    uint64_t since;
    VALUE identity;
    VALUE scope;
};

struct handover handover = {ATOMIC_FLAG_INIT};
static struct hold holds[HOLDS];

static struct hold *hold_at(uint64_t index)
{
    return &holds[index % HOLDS];
}

void gvl_history_note(struct thread *thread, uint64_t now)
{
    VALUE scope = NIL_P(thread->fiber.scope) ? Qnil : scope_endpoint_holder(thread->fiber.scope);
    STORE(handover.holder, thread);
    STORE(handover.released_at, UINT64_MAX);
    if (handover.last_identity == thread->identity && handover.last_scope == scope) return;

    handover.last_identity = thread->identity;
    handover.last_scope = scope;
    *hold_at(handover.holds++) = (struct hold){now, thread->identity, scope};
}

// Searches back from `index`. The moments in which the GVL passes from the waiter itself go to
// whoever took it next.
static const struct hold *holder_at(uint64_t time, VALUE waiter, uint64_t *index)
{
    uint64_t oldest = beyond(handover.holds, HOLDS);
    while (*index > oldest && hold_at(*index)->since > time) --*index;
    for (uint64_t at = *index; at < handover.holds; at++)
        if (hold_at(at)->identity != waiter) return hold_at(at);
    return NULL;
}

static bool same_holder(const struct hold *hold, const struct charge *charge)
{
    return hold ? hold->identity == charge->holder && hold->scope == charge->holder_scope
                : !charge->holder;
}

// Looks at evenly spaced moments of the wait, from a random offset, so that the cost is bounded and
// every holder's share is right on average.
void gvl_history_charge(struct sample *sample, struct site site, uint64_t due, uint64_t start,
                        uint64_t end)
{
    uint64_t probes = most(1, least((end - start) / sample->period, MOST_PROBES));
    uint64_t spacing = most(1, (end - start) / probes);
    uint64_t time = end - hash_mix(start, end) % spacing;
    uint64_t index = beyond(handover.holds, 1);
    struct charge charge = {.state = STATE_GVL_WAIT, .samples = 1, .end = end};

    for (; probes > 0; probes--, time -= spacing) {
        const struct hold *hold = holder_at(time, sample->identity, &index);
        if (charge.wall > 0 && !same_holder(hold, &charge)) {
            sample_charge(sample, site, charge);
            charge = (struct charge){.state = STATE_GVL_WAIT, .end = charge.end - charge.wall};
        }
        charge.holder = hold ? hold->identity : 0;
        charge.holder_scope = hold ? hold->scope : 0;
        uint64_t share = due / probes;
        charge.wall += share;
        due -= share;
    }
    sample_charge(sample, site, charge);
}

void gvl_history_clear(void)
{
    handover.holds = handover.last_identity = 0;
    STORE(handover.holder, NULL);
}

void gvl_history_mark(void)
{
    for (uint64_t index = 0; index < least(handover.holds, HOLDS); index++) {
        rb_gc_mark(holds[index].identity);
        rb_gc_mark(holds[index].scope);
    }
}
