#include "accounting/unassigned_time.h"

// The quantum starts at a sixteenth, and grows with the waiting so far.
enum { FIRST_QUANTUM_SHARE = 16, WAITS_PER_QUANTUM = 6 };

bool unassigned_is_empty(const struct unassigned_time *time)
{
    uint64_t any = time->cpu;
    for (enum activity activity = 0; activity < ACTIVITIES; activity++) any |= time->wall[activity];
    return any == 0;
}

uint64_t unassigned_take(struct unassigned_time *time, enum activity activity, uint64_t limit)
{
    uint64_t taken = least(time->wall[activity], limit);
    time->wall[activity] -= taken;
    time->stalled[activity] = least(time->stalled[activity], time->wall[activity]);
    return taken;
}

uint64_t unassigned_take_away(struct unassigned_time *time)
{
    return unassigned_take(time, ACTIVITY_AWAY, UINT64_MAX) +
           unassigned_take(time, ACTIVITY_ASLEEP, UINT64_MAX);
}

uint64_t unassigned_wait_due(struct unassigned_time *time, enum activity activity, uint64_t length,
                             uint64_t quantum)
{
    if (length == 0) return 0;

    uint64_t due = length, *pending = &time->wall[activity];
    quantum = least(quantum,
                    most(quantum / FIRST_QUANTUM_SHARE, time->sampled_waits / WAITS_PER_QUANTUM));
    if (length < quantum) {
        *pending += length;
        if (*pending < quantum) return 0;
        due = unassigned_take(time, activity, *pending - *pending % quantum);
    }
    time->sampled_waits += due;
    return due;
}

// The CPU clock is not read at every change of state. Time with the GVL is taken to be on a CPU
// unless a reading showed otherwise, and what is left over was spent without it.
static uint64_t on_cpu(const struct unassigned_time *time, enum activity activity)
{
    return beyond(time->wall[activity], time->stalled[activity]);
}

static uint64_t in_gc(const struct unassigned_time *time)
{
    return on_cpu(time, ACTIVITY_MARKING) + on_cpu(time, ACTIVITY_SWEEPING);
}

static uint64_t cpu_without_gvl(const struct unassigned_time *time)
{
    return beyond(time->cpu, on_cpu(time, ACTIVITY_HELD) + in_gc(time));
}

void unassigned_settle_away(struct unassigned_time *time)
{
    uint64_t *stalled = &time->stalled[ACTIVITY_AWAY];
    *stalled = most(*stalled, beyond(time->wall[ACTIVITY_AWAY], cpu_without_gvl(time)));
}

uint64_t unassigned_cpu_while_away(const struct unassigned_time *time, uint64_t away)
{
    uint64_t claimed = on_cpu(time, ACTIVITY_AWAY) + on_cpu(time, ACTIVITY_ASLEEP);
    return least(away, beyond(cpu_without_gvl(time), claimed));
}

uint64_t unassigned_measured_away_due(struct unassigned_time *time, uint64_t length,
                                      uint64_t quantum)
{
    uint64_t cpu = unassigned_cpu_while_away(time, length);
    enum activity activity = cpu < length / 2 ? ACTIVITY_ASLEEP : ACTIVITY_AWAY;
    uint64_t due = unassigned_wait_due(time, activity, length, quantum);
    if (due == length) return due;

    time->stalled[activity] = least(time->stalled[activity] + length - cpu, time->wall[activity]);
    return due;
}

struct time_split unassigned_split_away(struct unassigned_time *time, uint64_t away)
{
    uint64_t cpu = unassigned_cpu_while_away(time, away);
    time->cpu -= cpu;
    return (struct time_split){cpu, cpu, away - cpu};
}

struct time_split unassigned_held(const struct unassigned_time *time, uint64_t negligible)
{
    uint64_t held = time->wall[ACTIVITY_HELD], cpu = beyond(time->cpu, in_gc(time));
    uint64_t away = time->wall[ACTIVITY_AWAY] + time->wall[ACTIVITY_ASLEEP];
    cpu = most(least(cpu, on_cpu(time, ACTIVITY_HELD)), beyond(cpu, away));
    uint64_t blocked = beyond(held, cpu) < negligible ? 0 : beyond(held, cpu);
    return (struct time_split){held - blocked, cpu, blocked};
}

struct time_split unassigned_take_held(struct unassigned_time *time, uint64_t negligible)
{
    struct time_split split = unassigned_held(time, negligible);
    time->cpu -= split.cpu;
    time->wall[ACTIVITY_HELD] = time->stalled[ACTIVITY_HELD] = 0;
    unassigned_explain(time, beyond(split.running, split.cpu));
    return split;
}

uint64_t unassigned_off_cpu(const struct unassigned_time *time)
{
    return unassigned_held(time, 0).blocked;
}

uint64_t unassigned_take_off_cpu(struct unassigned_time *time, uint64_t limit)
{
    uint64_t taken = least(unassigned_off_cpu(time), limit);
    time->stalled[ACTIVITY_HELD] = beyond(time->stalled[ACTIVITY_HELD], taken);
    return unassigned_take(time, ACTIVITY_HELD, taken);
}

void unassigned_claim_cpu(struct unassigned_time *time, enum activity activity)
{
    uint64_t cpu = beyond(time->cpu, in_gc(time) + time->wall[ACTIVITY_AWAY]);
    unassigned_add(time, activity, unassigned_take(time, ACTIVITY_HELD, cpu));
}

struct time_split unassigned_take_work(struct unassigned_time *time, enum activity activity)
{
    uint64_t cpu = least(on_cpu(time, activity), time->cpu);
    uint64_t wall = unassigned_take(time, activity, UINT64_MAX);
    time->cpu -= cpu;
    unassigned_explain(time, wall - cpu);
    return (struct time_split){wall, cpu, 0};
}

uint64_t unassigned_take_cpu_wait(struct unassigned_time *time, uint64_t delay, uint64_t blocked,
                                  bool stall)
{
    uint64_t known = time->cpu_wait + delay, stalled = time->stalled[ACTIVITY_HELD];
    uint64_t taken = least(blocked, stall ? known : beyond(known, time->explained + stalled));
    time->cpu_wait = least(known - taken, stalled);
    time->explained = 0;
    return taken;
}
