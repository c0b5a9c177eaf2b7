// Time accounting, on seeded random sequences of events against a thread whose truth is known.
#include <string.h>

#include "accounting/thread_time.h"
#include "check.h"

#define PERIOD MILLISECOND

enum { ROUNDS = 2000, STEPS = 300 };

struct model {
    struct thread_time time;
    uint64_t now, cpu;             // the clocks
    enum activity doing;           // in truth
    uint64_t spent[ACTIVITIES];    // likewise
    uint64_t assigned[ACTIVITIES]; // wall time that came out
    uint64_t assigned_cpu;
    uint64_t delay, assigned_delay; // waiting for a CPU: not yet read, and in all
    uint64_t all_delay;
};

static void start(struct model *model, bool sees_waits)
{
    *model = (struct model){.now = SECOND + random_below(1000), .cpu = random_below(1000)};
    thread_time_open(&model->time, THREAD_RUNNING, sees_waits, model->now, model->cpu);
}

// From nanoseconds to tens of intervals, part of it on a CPU and part waiting for one.
static void pass_time(struct model *model)
{
    uint64_t length = random_below(1U << random_below(26));
    uint64_t cpu = random_below(4) ? length : random_below((uint32_t)length + 1);
    if (model->doing == ACTIVITY_QUEUED || (model->doing == ACTIVITY_AWAY && random_below(2)))
        cpu = 0;
    uint64_t delay = random_below(2) ? length - cpu : 0;
    model->now += length;
    model->cpu += cpu;
    model->delay += delay;
    model->all_delay += delay;
    model->spent[model->doing] += length;
}

static void take_cpu_wait(struct model *model, uint64_t blocked, bool stall)
{
    uint64_t taken =
        unassigned_take_cpu_wait(&model->time.unassigned, model->delay, blocked, stall);
    CHECK(taken <= blocked);
    model->assigned_delay += taken;
    model->delay = 0;
}

static void assign(struct model *model, enum activity activity, struct time_split split)
{
    model->assigned[activity] += split.running + split.blocked;
    model->assigned_cpu += split.cpu;
}

static void assign_away(struct model *model, uint64_t away)
{
    struct time_split split = unassigned_split_away(&model->time.unassigned, away);
    CHECK(split.running + split.blocked == away);
    assign(model, ACTIVITY_AWAY, split);
    take_cpu_wait(model, split.blocked, false);
}

static void assign_held(struct model *model)
{
    struct unassigned_time *time = &model->time.unassigned;
    if (random_below(4) == 0)
        model->assigned[ACTIVITY_HELD] += unassigned_take_off_cpu(time, random_below(PERIOD));
    struct time_split split = unassigned_take_held(time, PERIOD / 4);
    assign(model, ACTIVITY_HELD, split);
    take_cpu_wait(model, split.blocked, true);
}

static void assign_gc(struct model *model)
{
    for (enum activity phase = ACTIVITY_MARKING; phase <= ACTIVITY_SWEEPING; phase++)
        assign(model, phase, unassigned_take_work(&model->time.unassigned, phase));
}

static void checkpoint(struct model *model)
{
    struct unassigned_time *time = &model->time.unassigned;
    struct wait_time wait = thread_time_advance(&model->time, model->now);
    thread_time_add_cpu(&model->time, model->cpu);
    assign_away(model, wait.away + unassigned_take_away(time));
    model->assigned[ACTIVITY_QUEUED] +=
        wait.queued + unassigned_take(time, ACTIVITY_QUEUED, UINT64_MAX);
    assign_gc(model);
    assign_held(model);
    CHECK(unassigned_is_empty(time));
}

static void tick(struct model *model)
{
    thread_time_advance(&model->time, model->now);
    thread_time_add_cpu(&model->time, model->cpu);
    if (random_below(3)) assign_held(model); // or else the walk failed
}

static void resume(struct model *model)
{
    struct unassigned_time *time = &model->time.unassigned;
    struct wait_time wait = thread_time_resume(&model->time, model->now);
    bool measured = random_below(2);
    if (measured) thread_time_add_cpu(&model->time, model->cpu);
    uint64_t away = measured ? unassigned_measured_away_due(time, wait.away, PERIOD)
                             : unassigned_wait_due(time, ACTIVITY_AWAY, wait.away, PERIOD);
    if (away) thread_time_add_cpu(&model->time, model->cpu);
    assign_away(model, away);
    model->assigned[ACTIVITY_QUEUED] +=
        unassigned_wait_due(time, ACTIVITY_QUEUED, wait.queued, PERIOD);
    model->doing = ACTIVITY_HELD;
}

static void change(struct model *model, enum thread_event event, enum activity doing)
{
    if (event >= EVENT_MARKING) {
        thread_time_advance(&model->time, model->now);
        if (thread_time_gc_needs_cpu(&model->time)) thread_time_add_cpu(&model->time, model->cpu);
    }
    thread_time_change(&model->time, event, model->now);
    model->doing = doing;
}

// One of the things that the VM may report next.
static void step_as_the_vm_does(struct model *model)
{
    uint32_t choice = random_below(5);
    if (model->doing == ACTIVITY_HELD) {
        if (choice == 0) change(model, EVENT_RELEASED, ACTIVITY_AWAY);
        if (choice == 1) change(model, EVENT_READY, ACTIVITY_QUEUED);
        if (choice == 2) change(model, EVENT_MARKING, ACTIVITY_MARKING);
        if (choice > 2) tick(model);
    } else if (model->doing == ACTIVITY_AWAY && choice > 0) {
        change(model, EVENT_READY, ACTIVITY_QUEUED);
    } else if (model->doing == ACTIVITY_AWAY || model->doing == ACTIVITY_QUEUED) {
        resume(model);
    } else if (model->doing == ACTIVITY_MARKING && choice > 1) {
        change(model, EVENT_SWEEPING, ACTIVITY_SWEEPING);
    } else {
        change(model, EVENT_NOT_COLLECTING, ACTIVITY_HELD);
        thread_time_add_cpu(&model->time, model->cpu);
        if (choice % 2) assign_gc(model);
    }
}

static void test_every_nanosecond_comes_out_once_and_in_its_own_state(void)
{
    struct model model;
    for (int round = 0; round < ROUNDS; round++) {
        start(&model, true);
        uint64_t cpu = model.cpu;
        for (int step = 0; step < STEPS; step++) {
            pass_time(&model);
            if (random_below(20) == 0)
                checkpoint(&model);
            else
                step_as_the_vm_does(&model);
        }
        checkpoint(&model);
        CHECK(memcmp(model.assigned, model.spent, sizeof model.spent) == 0);
        CHECK(model.assigned_cpu == model.cpu - cpu);
        CHECK(model.assigned_delay <= model.all_delay);
    }
}

static void step_at_random(struct model *model)
{
    uint32_t choice = random_below(EVENT_EXITED + 4);
    if (choice < EVENT_EXITED) {
        thread_time_change(&model->time, choice, model->now);
    } else if (choice == EVENT_EXITED) {
        resume(model);
    } else if (!thread_state_has_gvl(thread_time_state(&model->time))) {
        checkpoint(model);
    } else if (choice == EVENT_EXITED + 1) {
        thread_time_advance(&model->time, model->now);
        thread_time_add_cpu_as(&model->time, model->cpu, ACTIVITY_SWEEPING);
        if (random_below(2)) unassigned_claim_cpu(&model->time.unassigned, ACTIVITY_AWAY);
    } else {
        tick(model);
    }
}

static void test_with_events_lost_or_repeated_the_totals_hold_and_no_state_sticks(void)
{
    struct model model;
    for (int round = 0; round < ROUNDS; round++) {
        start(&model, round % 2);
        uint64_t began = model.now, cpu = model.cpu, sum = 0;
        for (int step = 0; step < STEPS; step++) {
            pass_time(&model);
            step_at_random(&model);
        }
        checkpoint(&model);
        for (enum activity each = 0; each < ACTIVITIES; each++) sum += model.assigned[each];
        CHECK(sum == model.now - began && model.assigned_cpu == model.cpu - cpu);

        uint64_t held = model.assigned[ACTIVITY_HELD];
        model.now += SECOND;
        thread_time_change(&model.time, EVENT_HOLDING, model.now);
        thread_time_change(&model.time, EVENT_NOT_COLLECTING, model.now);
        checkpoint(&model);
        CHECK(model.assigned[ACTIVITY_HELD] == held + SECOND);
    }
}

static void test_a_skipped_tick_only_delays(void)
{
    struct thread_time time = {0};
    thread_time_open(&time, THREAD_RUNNING, true, 0, 0);
    for (uint64_t ticks = 1; ticks <= 3; ticks++) {
        thread_time_advance(&time, ticks * PERIOD);
        thread_time_add_cpu(&time, ticks * PERIOD);
    }
    struct time_split split = unassigned_take_held(&time.unassigned, PERIOD / 4);
    CHECK(split.running == 3 * PERIOD && split.cpu == 3 * PERIOD && split.blocked == 0);
}

static void test_a_thread_that_was_waiting_at_the_start_and_one_that_has_exited(void)
{
    struct thread_time time = {0};
    thread_time_open(&time, THREAD_UNSEEN, true, 100, 0);
    CHECK(thread_time_advance(&time, 110).away == 10);
    CHECK(thread_time_resume(&time, 130).queued == 20);

    thread_time_change(&time, EVENT_RELEASED, 140);
    thread_time_change(&time, EVENT_EXITED, 145);
    thread_time_change(&time, EVENT_HOLDING, 150);
    CHECK(thread_time_last_seen(&time) == 145 && thread_time_advance(&time, 900).away == 5);
    CHECK(time.unassigned.wall[ACTIVITY_HELD] == 10);
}

// Many short runs, in which waits of about 100 and 300 microseconds take turns.
static void test_short_waits_get_their_share(void)
{
    uint64_t assigned[2] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        struct unassigned_time time = {0};
        uint32_t last = 0;
        for (uint32_t wait = 0, waits = 2 * (1 + random_below(30)); wait < waits; wait++) {
            uint64_t length = (wait % 2 ? 300 : 100) * (500 + (uint64_t)random_below(1000));
            uint64_t due = unassigned_wait_due(&time, ACTIVITY_AWAY, length, PERIOD);
            assigned[wait % 2] += due;
            if (due && due != length) last = wait % 2;
        }
        assigned[last] += unassigned_take(&time, ACTIVITY_AWAY, UINT64_MAX);
    }
    uint64_t thousandths = 1000 * assigned[0] / (assigned[0] + assigned[1]);
    CHECK(thousandths >= 220 && thousandths <= 280);
}

static void test_waiting_for_a_cpu_during_gc_is_not_blamed_on_the_next_sleep(void)
{
    struct unassigned_time time = {.wall[ACTIVITY_MARKING] = 200, .cpu = 100};
    unassigned_take_work(&time, ACTIVITY_MARKING);
    CHECK(unassigned_take_cpu_wait(&time, 100 + 7, 500, false) == 7);
}

static void run_then(struct model *model, uint64_t wall, uint64_t cpu, enum thread_event event,
                     enum activity next)
{
    model->now += wall * MICROSECOND;
    model->cpu += cpu * MICROSECOND;
    change(model, event, next);
}

static uint64_t take_cpu(struct model *model, enum activity phase)
{
    return unassigned_take_work(&model->time.unassigned, phase).cpu / MICROSECOND;
}

static void test_a_phase_of_gc_that_stalls_takes_no_cpu_time_from_its_neighbours(void)
{
    struct model model;
    start(&model, true);
    run_then(&model, 7000, 3000, EVENT_MARKING, ACTIVITY_MARKING);
    run_then(&model, 20000, 8000, EVENT_SWEEPING, ACTIVITY_SWEEPING);
    run_then(&model, 2000, 2000, EVENT_NOT_COLLECTING, ACTIVITY_HELD);
    CHECK(take_cpu(&model, ACTIVITY_MARKING) == 8000);
    CHECK(take_cpu(&model, ACTIVITY_SWEEPING) == 2000);

    run_then(&model, 400, 400, EVENT_SWEEPING, ACTIVITY_SWEEPING);
    run_then(&model, 4100, 100, EVENT_NOT_COLLECTING, ACTIVITY_HELD);
    CHECK(take_cpu(&model, ACTIVITY_SWEEPING) == 100);
    CHECK(unassigned_take_held(&model.time.unassigned, 0).cpu == 3400 * MICROSECOND);
}

static void test_a_short_wait_before_gc_is_no_stall_of_it(void)
{
    struct model model;
    start(&model, true);
    run_then(&model, 2000, 2000, EVENT_NOT_COLLECTING, ACTIVITY_HELD);
    run_then(&model, 100, 100, EVENT_RELEASED, ACTIVITY_AWAY);
    model.now += 600 * MICROSECOND;
    thread_time_resume(&model.time, model.now);
    run_then(&model, 100, 100, EVENT_MARKING, ACTIVITY_MARKING);
    run_then(&model, 5000, 1000, EVENT_NOT_COLLECTING, ACTIVITY_HELD);
    CHECK(take_cpu(&model, ACTIVITY_MARKING) == 1000);
}

// Returns what is assigned for an absence that ends with a reading.
static struct time_split be_away(struct model *model, uint64_t wall, uint64_t cpu)
{
    struct unassigned_time *time = &model->time.unassigned;
    change(model, EVENT_RELEASED, ACTIVITY_AWAY);
    model->now += wall * MICROSECOND;
    model->cpu += cpu * MICROSECOND;
    uint64_t length = thread_time_resume(&model->time, model->now).away;
    thread_time_add_cpu(&model->time, model->cpu);
    return unassigned_split_away(time, unassigned_measured_away_due(time, length, 10 * PERIOD));
}

static void test_calls_that_compute_and_waits_each_keep_their_own_time(void)
{
    for (uint64_t wait = 2000; wait <= 20000; wait *= 10) {
        struct model model;
        uint64_t computed = 0, blocked = 0, cpu_of_waits = 0;
        start(&model, true);
        for (int round = 0; round < 1000; round++) {
            struct time_split call = be_away(&model, 700, 700), sleep = be_away(&model, wait, 100);
            computed += call.cpu;
            blocked += call.blocked;
            cpu_of_waits += sleep.cpu;
        }
        CHECK(computed >= 690 * MILLISECOND && blocked <= 10 * MILLISECOND);
        CHECK(cpu_of_waits >= 90 * MILLISECOND && cpu_of_waits <= 110 * MILLISECOND);
    }
}

static void test_a_run_that_stalls_takes_no_cpu_time_from_the_calls_before_it(void)
{
    struct model model;
    start(&model, true);
    model.time.unassigned.sampled_waits = SECOND;
    CHECK(be_away(&model, 5000, 5000).cpu == 0);
    thread_time_advance(&model.time, model.now + 4500 * MICROSECOND);
    thread_time_add_cpu_after_run(&model.time, model.cpu + 500 * MICROSECOND, 4500 * MICROSECOND);
    CHECK(unassigned_take_held(&model.time.unassigned, 0).cpu == 500 * MICROSECOND);
}

int main(void)
{
    test_every_nanosecond_comes_out_once_and_in_its_own_state();
    test_with_events_lost_or_repeated_the_totals_hold_and_no_state_sticks();
    test_a_skipped_tick_only_delays();
    test_a_thread_that_was_waiting_at_the_start_and_one_that_has_exited();
    test_short_waits_get_their_share();
    test_waiting_for_a_cpu_during_gc_is_not_blamed_on_the_next_sleep();
    test_a_phase_of_gc_that_stalls_takes_no_cpu_time_from_its_neighbours();
    test_a_short_wait_before_gc_is_no_stall_of_it();
    test_calls_that_compute_and_waits_each_keep_their_own_time();
    test_a_run_that_stalls_takes_no_cpu_time_from_the_calls_before_it();
    return 0;
}
