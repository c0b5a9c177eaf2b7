#include "samples/lost_ticks.h"

#include "samples/time_samples.h"
#include "timers/thread_timers.h"

// On a busy machine, any source but perf can miss a thread for a while.
#define SHORTEST_LOSS_WITHOUT_PERF (200 * MILLISECOND)

// Less CPU time that the kernel's tick has not counted may be a pause of the virtual machine.
#define SHORTEST_UNCOUNTED_LOSS (500 * MILLISECOND)

enum { LEAST_TICKS_LOST = 10 };

// Whether the thread's last `cpu` should have had ticks. None reaches a thread in the kernel.
static bool was_due_ticks(const struct thread *thread, uint64_t cpu, uint64_t shortest)
{
    const struct tick_watch *watch = &thread->watch;
    struct cpu_modes modes = clock_cpu_modes(LOAD(thread->tid));
    uint64_t earlier = beyond(beyond(thread->time.cpu, watch->cpu), cpu);
    uint64_t user = beyond(modes.user, watch->modes.user + earlier);
    uint64_t kernel = beyond(modes.kernel, watch->modes.kernel);
    if (user >= most(kernel, shortest / 2)) return true;

    // A thread that the kernel's tick hardly finds is not in a long system call. It rightly gets
    // nothing from the CPU timer, which runs on that tick.
    return thread->timer.ticker.source == TICKS_PERF && cpu >= SHORTEST_UNCOUNTED_LOSS &&
           kernel < cpu / 8;
}

static bool leave_unsampled(struct sample *sample, struct thread *thread)
{
    if (!time_samples_begin(sample, thread)) return false;
    struct time_split held = unassigned_take_held(&thread->time.unassigned, 0);
    unassigned_add(&thread->time.unassigned, ACTIVITY_HELD, held.blocked);
    sample_charge(sample, time_samples_unsampled_site(sample),
                  (struct charge){STATE_RUNNING, 0, held.running, held.cpu, thread->time.at});
    return true;
}

bool lost_ticks_examine(struct thread *thread)
{
    const struct ticker *ticker = &thread->timer.ticker;
    if (ticker->period == 0 || LOAD(thread->ticks.counts[ACTIVITY_HELD])) return false;

    struct unassigned_time *time = &thread->time.unassigned;
    uint64_t shortest =
        most(ticker->source == TICKS_PERF ? SHORTEST_LOSS : SHORTEST_LOSS_WITHOUT_PERF,
             LEAST_TICKS_LOST * thread_timers_real_period(thread));
    if (time->wall[ACTIVITY_HELD] < shortest) return false;
    thread_read_cpu(thread);
    uint64_t cpu = unassigned_held(time, 0).cpu;
    if (cpu < shortest || !was_due_ticks(thread, cpu, shortest)) return false;

    struct sample sample;
    if (!leave_unsampled(&sample, thread)) return false;
    sample_warn(&sample, WARNING_TICKS_LOST);
    return true;
}

void lost_ticks_after_own_work(uint64_t start)
{
    struct thread *thread = thread_self();
    uint64_t period = thread ? thread_period(thread) : 0, now = period ? clock_now() : 0;
    if (beyond(now, start) <= period) return;

    struct sample sample;
    thread_advance(thread, now);
    thread_read_cpu(thread);
    struct counters counters = {.cost = unassigned_held(&thread->time.unassigned, 0).cpu};
    if (leave_unsampled(&sample, thread)) pending_ticks_count(&thread->ticks, counters);
}

void lost_ticks_note_sample(struct thread *thread)
{
    if (beyond(thread->time.cpu, thread->watch.cpu) > SHORTEST_LOSS / 2)
        thread->watch = (struct tick_watch){thread->time.cpu, clock_cpu_modes(LOAD(thread->tid))};
}
