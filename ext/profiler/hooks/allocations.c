#include "hooks/allocations.h"

#include "core/random.h"
#include "hooks/live_heap.h"
#include "os/fault_guard.h"
#include "samples/stack_walk.h"
#include "vm/objects.h"
#include "vm/ractors.h"

enum {
    QUEUE_SIZE = 256,
    NEWBORN = 4, // allocations, during which an object may still be getting its memory
    FIRST_GAP = 32,
    LEAST_GAP = 4,
    MOST_GAP = 20000,
    COST_SHARE = 300, // an adaptive rate spends one part in this many of the time
    DENSE_SHARE = 5,  // and for a live heap, one in this many until DENSE_TIME
    WINDOW_SAMPLES = 16,
};
#define LONGEST_WINDOW (10 * MILLISECOND)
#define DENSE_WINDOW (50 * MILLISECOND)
#define DENSE_TIME (5 * SECOND)

// A sample may also charge part of the queue, so it can take longer than a tick's. A slower one
// than this is taken to have been preempted, unless the one before it was as slow.
#define SLOW_BIRTH (200 * MICROSECOND)

struct birth {
    VALUE object; // nil once it is weighed, unless the live heap wants it
    VALUE klass;
    VALUE identity;
    struct site site;
    uint64_t serial;
    uint64_t weight; // the allocations that it stands for
    size_t size;     // 0 until it is weighed
    bool tracked;
    bool interned;
    bool class_is_new;
};

static struct birth queue[QUEUE_SIZE];
static uint64_t head, tail;

static bool hooked;
static uint64_t gap, counted, random_state, last_cost;
static struct {
    uint64_t gap;
    uint64_t start;
    uint64_t cost;
    uint64_t heap_began_at; // that of the last live heap to get its dense start
    unsigned samples;
    bool dense;
} adaptive;

static uint64_t allocations_so_far(void)
{
    return counted + gap - (uint64_t)vm_allocations_left;
}

// Gaps are random, so that no loop can lock on to them.
static void draw_gap(void)
{
    const struct demands *demands = &recordings.demands;
    uint64_t mean = least(demands->allocation_gap, demands->adapts ? adaptive.gap : UINT64_MAX);
    uint64_t reach = mean / 2;
    gap = mean - reach + random_below(&random_state, 2 * reach + 1);
    vm_allocations_left = (long)gap;
}

static const struct recording *newest_heap(void)
{
    const struct recording *newest = NULL;
    for (const struct recording *each = NULL; (each = recordings_next(each));) {
        bool adapts = each->options.heap && each->options.allocation_gap == ADAPTIVE_GAP;
        if (adapts && (!newest || each->began_at > newest->began_at)) newest = each;
    }
    return newest;
}

static uint64_t dense_cost(void)
{
    return adaptive.cost + adaptive.samples * live_heap_cost();
}

// Few of the sampled objects stay alive, so the live heap needs far more samples at first. Gaps
// that then grow with the recording's age keep the margin of a steady leak from widening.
static uint64_t dense_time_due(uint64_t now)
{
    const struct recording *heap = recordings.demands.heap ? newest_heap() : NULL;
    if (!heap || !live_heap_has_room(heap)) return UINT64_MAX;

    uint64_t age = beyond(now, heap->began_at);
    return dense_cost() * DENSE_SHARE * (most(age, DENSE_TIME) / MILLISECOND) /
           (DENSE_TIME / MILLISECOND);
}

// Even gaps give the narrowest margins, so a dense rate does not answer each burst of allocations.
static bool window_is_over(uint64_t elapsed)
{
    if (adaptive.dense)
        return elapsed >= DENSE_WINDOW || dense_cost() >= DENSE_WINDOW / DENSE_SHARE;
    return elapsed >= LONGEST_WINDOW || adaptive.samples >= WINDOW_SAMPLES;
}

static void adapt(uint64_t cost, uint64_t now)
{
    uint64_t elapsed = most(now - adaptive.start, 1);
    adaptive.cost += least(cost, SLOW_BIRTH);
    adaptive.samples++;
    if (!window_is_over(elapsed)) return;

    // The time in which these samples would have had just their share.
    uint64_t due = least(adaptive.cost * COST_SHARE, dense_time_due(now));
    adaptive.dense = due < adaptive.cost * COST_SHARE;
    uint64_t wanted = (adaptive.gap * due + random_below(&random_state, elapsed)) / elapsed;
    wanted = least(most(wanted, adaptive.gap / 2), adaptive.gap * 4);
    adaptive.gap = least(most(wanted, recordings.demands.heap ? 1 : LEAST_GAP), MOST_GAP);
    adaptive.start = now;
    adaptive.cost = adaptive.samples = 0;
}

static uint64_t without_preemption(uint64_t cost)
{
    uint64_t bound = most(SLOW_BIRTH, last_cost);
    last_cost = cost;
    return least(cost, bound);
}

static void weigh(struct birth *birth)
{
    if (birth->size) return;
    VALUE klass = vm_class_of(birth->object);
    if (!NIL_P(klass)) birth->klass = klass;
    birth->size = vm_size_of(birth->object);
    birth->interned = vm_is_interned(birth->object);
    birth->tracked &= !NIL_P(birth->klass);
    if (!birth->tracked) birth->object = Qnil;
}

static void keep(struct recording *recording, const struct birth *birth)
{
    recording->kept_room = beyond(recording->kept_room, birth->size);
    if (!vec_append(&recording->kept, &birth->object, 1))
        recording->samples.warnings |= WARNING_OUT_OF_MEMORY;
}

static void charge(const struct birth *birth)
{
    struct sample sample;
    struct site site = birth->site;
    if (!sample_begin(&sample, birth->identity, site.origin.scope)) return;
    if (site.generation != recordings.generation) site.stack = NO_ROOM;

    struct context context = {birth->identity, site.origin, Qnil, Qnil, birth->klass, STATE_NONE};
    if (birth->class_is_new && !NIL_P(birth->klass) &&
        !stack_table_keep_new_class(&recordings.stacks, birth->klass)) {
        context.klass = Qnil;
        site.stack = NO_ROOM;
    }
    uint64_t values[MEASURES] = {
        [ALLOC_OBJECTS] = birth->weight, [ALLOC_SPACE] = birth->weight * birth->size};
    struct entry_key where = sample_key(&sample, site.stack, &context);
    uint64_t key = 0;
    for (struct recording *each = sample.recipients; each; each = each->next_recipient) {
        if (!each->options.allocation_gap) continue;
        bool skipped = each->skips_interned && birth->interned;
        uint32_t entry = sample_add(each, &where, skipped ? (uint64_t[MEASURES]){0} : values);
        sample_table_add_variance(&each->samples, entry, ALLOC_OBJECTS, birth->weight, birth->size);
        each->samples.allocation_samples++;
        if (each->kept_room && birth->tracked && !skipped) keep(each, birth);
        if (entry && each->options.heap && birth->tracked)
            live_heap_track(each, entry, birth->object, birth->weight, &key);
    }
}

// Weighing may wait for the VM's lock, so it is done outside ours.
static void drain_to(uint64_t end)
{
    for (uint64_t index = head; index < end; index++) weigh(&queue[index % QUEUE_SIZE]);
    sampler_lock();
    for (; head < end; head++) charge(&queue[head % QUEUE_SIZE]);
    sampler_unlock();
}

void allocations_drain(void)
{
    if (head < tail) drain_to(tail);
}

static void enqueue(struct thread *thread, VALUE object, uint64_t weight)
{
    struct sample sample;
    struct walk walk;
    if (!sample_begin(&sample, thread->identity, thread->fiber.scope) || !sample.allocations)
        return;

    bool walked = stack_walk_own(&sample, thread, &walk);
    struct site site = sample_site(&sample, walked ? walk.stack : 0);
    if (!walked) site = site_marked(site, MARK_NOT_SAMPLED);
    sample_share_growth(&sample);
    VALUE klass = vm_class_of(object);
    // sort_by hides its result while it calls the block, which may be when that is weighed.
    queue[tail % QUEUE_SIZE] = (struct birth){.object = object,
                                              .klass = klass == rb_cArray ? klass : Qnil,
                                              .identity = thread->identity,
                                              .site = site,
                                              .serial = counted,
                                              .weight = weight,
                                              .tracked = sample.heap,
                                              .class_is_new = !NIL_P(klass) && vm_is_young(klass)};
    tail++;
}

static void on_sampled(VALUE object)
{
    struct thread *thread = thread_self();
    uint64_t weight = gap;
    if (!thread) {
        vm_allocations_left = (long)gap; // another Ractor's
        return;
    }
    counted += gap;
    draw_gap();
    // Running out of machine stack in here would raise through the lock, or fault in the guard.
    if (!thread_period(thread) || live_heap_is_at_work(thread) || ruby_stack_check()) return;

    uint64_t start = clock_now();
    if (tail - head == QUEUE_SIZE) drain_to(head + QUEUE_SIZE / 8);
    sampler_lock();
    enqueue(thread, object, weight);
    sampler_unlock();

    uint64_t now = clock_now(), cost = without_preemption(now - start);
    pending_ticks_count(&thread->ticks, (struct counters){.cost = cost});
    adapt(cost, now);
}

static void start_dense(void)
{
    const struct recording *heap = newest_heap();
    if (!heap || heap->began_at <= adaptive.heap_began_at) return;
    adaptive.heap_began_at = heap->began_at;
    adaptive.dense = true;
    adaptive.gap = 1;
    adaptive.start = clock_now();
    adaptive.cost = adaptive.samples = 0;
    draw_gap();
}

void allocations_update(void)
{
    const struct demands *demands = &recordings.demands;
    bool wanted = LOAD(recordings.active) && demands->allocations && vm_allocation_hook_is_safe();
    if (wanted && !hooked) {
        // Some JIT releases leave a frame unfinished as they allocate.
        fault_guard_install();
        adaptive.dense = false;
        adaptive.gap = FIRST_GAP;
        adaptive.start = random_state = clock_now();
    }
    if (wanted && demands->heap) start_dense();
    // A gap that was drawn for a coarser recording would give the next sample too much weight.
    if (wanted && (!hooked || gap / 2 > demands->allocation_gap || demands->allocation_gap == 1))
        draw_gap();
    if (wanted != hooked) vm_watch_allocations(wanted ? on_sampled : NULL);
    hooked = wanted;
    live_heap_update();
}

// Before Ruby 4.0, collecting a Ractor silently turns the hook off. One that ended before the
// recording began may not have been collected yet.
void allocations_check_hook(void)
{
    if (!hooked || vm_hooks_survive_ractors()) return;
    uint64_t before = allocations_so_far();
    rb_ary_new();
    if (allocations_so_far() != before) return;

    sampler_lock();
    recordings_warn(WARNING_ALLOCATIONS_LOST);
    sampler_unlock();
    vm_watch_allocations(on_sampled);
}

void allocations_mark(void)
{
    for (uint64_t index = head; index < tail; index++) {
        struct birth *birth = &queue[index % QUEUE_SIZE];
        // A newborn's own malloc may have set this collection off.
        if (allocations_so_far() - birth->serial >= NEWBORN) weigh(birth);
        rb_gc_mark(birth->object);
        rb_gc_mark(birth->klass);
        rb_gc_mark(birth->identity);
        rb_gc_mark(birth->site.origin.scope);
    }
}

void allocations_forget(void)
{
    head = tail;
}
