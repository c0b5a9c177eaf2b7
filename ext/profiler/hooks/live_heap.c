#include "hooks/live_heap.h"

#include "core/random.h"
#include "os/pages.h"
#include "vm/gc.h"
#include "vm/job.h"
#include "vm/objects.h"
#include "vm/ractors.h"
#include "vm/weak.h"

enum { SENTINELS = 3, LEAST_OBJECTS = 64, LEAST_TO_PRUNE = 1024, LATELY_OBJECTS = 1 << 16 };

// The objects that have no weak reference yet. Keys count up, so the first one's is enough.
static struct vec held;
static uint64_t first_held_key = 1;

static void (*drain_allocations)(void);
static VALUE finalizer = Qnil;
static _Atomic VALUE finalizing; // the Thread that is inside it, or 0
static const struct thread *worker, *armer;
static size_t armed_in, finalized_in; // the count of collections then, plus 1
static uintptr_t batch;               // of the latest sentinels
static uint64_t random_state;
static struct {
    uint64_t cpu;
    uint64_t objects;
} lately;

void live_heap_mark(void)
{
    for (uint32_t index = 0; index < held.count; index++)
        rb_gc_mark(*(VALUE *)vec_at(&held, index));
}

static size_t used_by_stacks(const struct recording *recording)
{
    const struct sample_table *samples = &recording->samples;
    return sample_table_used(samples) - (size_t)samples->objects.count * LIVE_OBJECT_COST;
}

bool live_heap_has_room(const struct recording *recording)
{
    return used_by_stacks(recording) <= recording->options.max_memory / 2;
}

// From half of max_memory down to a quarter. Objects give way to stacks, which cannot be thinned.
static size_t most_objects(const struct recording *recording)
{
    size_t quarter = recording->options.max_memory / 4;
    size_t room = quarter + least(beyond(2 * quarter, used_by_stacks(recording)), quarter);
    return most(LEAST_OBJECTS, room / LIVE_OBJECT_COST);
}

// An object that is too light is either dropped, with a weight of 0, or made to stand for those
// that are. Sparing the heavy ones loses least, where early samples were denser than later ones.
static uint64_t thinned(const struct recording *recording, uint64_t weight)
{
    uint64_t floor = recording->least_live_weight;
    if (weight >= floor) return weight;
    return random_below(&random_state, floor) < weight ? floor : 0;
}

static void compact(struct recording *recording, bool thin)
{
    struct vec *objects = &recording->samples.objects;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < objects->count; index++) {
        struct live_object object = *(struct live_object *)vec_at(objects, index);
        if (thin) object.weight = thinned(recording, object.weight);
        if (object.weight > 0) *(struct live_object *)vec_at(objects, kept++) = object;
    }
    objects->count = kept;
}

static void make_room(struct recording *recording)
{
    while (recording->samples.objects.count > most_objects(recording) / 8 * 7) {
        recording->least_live_weight += recording->least_live_weight / 4 + 1;
        compact(recording, true);
    }
}

void live_heap_track(struct recording *recording, uint32_t entry_id, VALUE object, uint64_t weight,
                     uint64_t *key)
{
    struct vec *objects = &recording->samples.objects;
    if (objects->count >= most_objects(recording)) make_room(recording);
    weight = thinned(recording, weight);
    if (weight == 0) return;

    if (*key == 0 && vec_append(&held, &object, 1)) *key = first_held_key + held.count - 1;
    const struct entry *entry = table_at(&recording->samples.entries, entry_id);
    struct live_object live = {*key, weight, 0, entry->stack, entry->context};
    if (*key == 0 || !vec_append(objects, &live, 1))
        recording->samples.warnings |= WARNING_OUT_OF_MEMORY;
}

// The first `count` places in `held` now have the objects' weak references, or nil.
static void note_released(struct vec *objects, uint32_t count, size_t full_count)
{
    for (uint32_t index = objects->count; index > 0; index--) {
        struct live_object *live = vec_at(objects, index - 1);
        if (live->released_at) return;
        if (live->key - first_held_key >= count) continue;
        live->key = *(VALUE *)vec_at(&held, live->key - first_held_key);
        live->released_at = full_count + 1;
    }
}

static void forget_held(uint32_t count)
{
    size_t full_count = vm_gc_full_count(false);
    sampler_lock();
    for (struct recording *each = NULL; (each = recordings_next(each));)
        note_released(&each->samples.objects, count, full_count);
    held.count -= count;
    first_held_key += count;
    if (held.count > 0)
        memmove(held.items, vec_at(&held, count), (size_t)held.count * held.item_size);
    else
        vec_free(&held);
    sampler_unlock();
}

// Other threads may run, and hold more, at each call.
static VALUE weaken_held(VALUE unused)
{
    uint32_t count = held.count;
    for (uint32_t index = 0; index < count; index++) {
        VALUE object = *(VALUE *)vec_at(&held, index);
        if (RB_SPECIAL_CONST_P(object)) continue;
        VALUE reference = NIL_P(vm_class_of(object)) ? Qnil : vm_weak_add(object);
        *(VALUE *)vec_at(&held, index) = reference;
    }
    forget_held(count);
    return Qnil;
}

static VALUE end_work(VALUE unused)
{
    worker = NULL;
    return Qnil;
}

// One thread at a time does this work. Another that finds it busy leaves the work to it.
static void work(VALUE (*task)(VALUE), VALUE argument)
{
    if (!worker && (worker = thread_self())) rb_ensure(task, argument, end_work, Qnil);
}

static void release(void)
{
    drain_allocations();
    if (held.count > 0) work(weaken_held, Qnil);
}

bool live_heap_is_at_work(const struct thread *thread)
{
    return thread == worker || thread == armer;
}

void live_heap_after_fork(void)
{
    worker = NULL;
    STORE(finalizing, 0);
}

static struct live_object *object_at(const struct recording *recording, uint32_t index)
{
    const struct vec *objects = &recording->samples.objects;
    return recording->running && index < objects->count ? vec_at(objects, index) : NULL;
}

// An object counts as alive only once a full GC that began after its release has spared it.
static void check(struct recording *recording, uint32_t index, size_t full_count)
{
    uint64_t key = object_at(recording, index)->key;
    if (!object_at(recording, index)->released_at) return;
    VALUE object = NIL_P(key) ? Qnil : vm_weak_get(key);
    size_t size = RB_SPECIAL_CONST_P(object) ? 0 : vm_size_of(object);

    struct live_object *live = object_at(recording, index);
    if (!live || live->key != key) return;
    if (size == 0) live->weight = 0;
    if (live->released_at <= full_count) live->size = size;
}

static VALUE check_all(VALUE argument)
{
    struct recording *recording = (struct recording *)argument;
    size_t full_count = vm_gc_full_count(true);
    uint64_t holding_since = clock_now();
    for (uint32_t index = 0; object_at(recording, index); index++) {
        check(recording, index, full_count);
        if (index % 64 == 0) thread_give_way(&holding_since);
    }
    if (!recording->running) return Qnil;

    sampler_lock();
    compact(recording, false);
    recording->objects_when_pruned = recording->samples.objects.count;
    if (recording->samples.objects.count < most_objects(recording) / 4)
        recording->least_live_weight /= 2;
    sampler_unlock();
    return Qnil;
}

static void prune_one(void)
{
    for (struct recording *each = NULL; (each = recordings_next(each));) {
        size_t count = each->samples.objects.count, before = each->objects_when_pruned;
        size_t due = least(before + LEAST_TO_PRUNE, most_objects(each) / 4);
        if (count < before + due) continue;

        VALUE self = each->self;
        work(check_all, (VALUE)each);
        RB_GC_GUARD(self);
        return;
    }
}

// The finalizer follows at once, if the stack has room for it. If not, the job does. A collection
// that was under way when the sentinel was made can take it too, so the count proves nothing.
static void before_finalizer(void *its_batch)
{
    if ((uintptr_t)its_batch == batch) armed_in = 0;
    if (LOAD(recordings.active) && thread_self() && vm_job_request(0)) vm_gc_mute_finalizer();
}

// Not write-barrier protected, so it never grows old, and the next GC of any kind takes it.
static const rb_data_type_t sentinel_type = {.wrap_struct_name = "Profiler heap sentinel",
                                             .function = {.dfree = before_finalizer}};

// A stale word on the machine stack can keep the last one alive, so there are spares.
static void arm(void)
{
    if (!vm_allocation_hook_is_safe()) return;
    if (armed_in == rb_gc_count() + 1 || !LOAD(recordings.active) || !recordings.demands.heap)
        return;
    armer = thread_self();
    batch++;
    VALUE sentinels[SENTINELS];
    for (int index = 0; index < SENTINELS; index++) {
        sentinels[index] = rb_data_typed_object_wrap(rb_cObject, (void *)batch, &sentinel_type);
        rb_define_finalizer(sentinels[index], finalizer);
    }
    // Under GC.stress, one that was taken already would set off the next batch, and so on for ever.
    for (int index = 0; index < SENTINELS; index++) RB_GC_GUARD(sentinels[index]);
    armer = NULL;
    armed_in = rb_gc_count() + 1;
}

void live_heap_recover(void)
{
    if (vm_gc_unmute_finalizer()) arm();
}

static void note_cost(uint64_t cpu, uint64_t objects)
{
    lately.cpu += cpu;
    lately.objects += objects;
    if (lately.objects < LATELY_OBJECTS) return;
    lately.cpu /= 2;
    lately.objects /= 2;
}

uint64_t live_heap_cost(void)
{
    return lately.cpu / (lately.objects + LEAST_TO_PRUNE);
}

// Whichever Ractor collected runs this. Any but the main one only arms it again.
static void after_gc(void)
{
    if (finalized_in != rb_gc_count() + 1 && thread_self() && LOAD(recordings.active)) {
        uint64_t cpu = clock_cpu(os_thread_id()), first_key = first_held_key;
        release();
        prune_one();
        note_cost(beyond(clock_cpu(os_thread_id()), cpu), first_held_key - first_key);
        finalized_in = rb_gc_count() + 1;
    }
}

static VALUE run_finalizer(VALUE unused)
{
    STORE(finalizing, rb_thread_current());
    vm_gc_finalize(after_gc);
    vm_gc_finalize(arm); // even if that ran out of stack
    return Qnil;
}

static VALUE end_finalizer(VALUE unused)
{
    STORE(finalizing, 0);
    return Qnil;
}

static VALUE finalize(VALUE self, VALUE id)
{
    if (thread_self()) vm_gc_unmute_finalizer();
    return rb_ensure(run_finalizer, Qnil, end_finalizer, Qnil);
}

bool live_heap_other_is_finalizing(void)
{
    VALUE thread = LOAD(finalizing);
    return thread && thread != rb_thread_current();
}

// The finalizer is a method, since a Proc's frame would be named after whichever method made it.
void live_heap_init(void (*drain)(void))
{
    drain_allocations = drain;
    vec_init(&held, sizeof(VALUE), pages_allocator);
    rb_global_variable(&finalizer);
    VALUE profiler = rb_path2class("Profiler");
    finalizer = rb_define_module_under(profiler, "HeapTracking");
    rb_funcall(profiler, rb_intern("private_constant"), 1, ID2SYM(rb_intern("HeapTracking")));
    rb_ext_ractor_safe(true);
    rb_define_singleton_method(finalizer, "call", finalize, 1);
    rb_ext_ractor_safe(false);
}

void live_heap_update(void)
{
    if (!recordings.demands.heap) {
        vm_weak_clear();
        if (!worker && held.count > 0) forget_held(held.count);
        return;
    }
    arm();
}

// A survey must be whole, so it waits its turn. It cannot wait for its own thread, as from a trap.
static void wait_for_worker(void)
{
    while (worker && worker != thread_self()) rb_thread_wait_for((struct timeval){.tv_usec = 1000});
}

void live_heap_survey(struct recording *recording, bool collect)
{
    wait_for_worker();
    release();
    if (collect) vm_gc_collect();
    wait_for_worker();
    work(check_all, (VALUE)recording);
    arm();
}

void live_heap_report(struct recording *recording)
{
    struct sample_table *samples = &recording->samples;
    sample_table_clear_inuse(samples);
    for (uint32_t index = 0; index < samples->objects.count; index++) {
        const struct live_object *live = vec_at(&samples->objects, index);
        if (live->size == 0) continue;

        uint64_t values[MEASURES] = {
            [INUSE_OBJECTS] = live->weight, [INUSE_SPACE] = live->weight * live->size};
        uint32_t entry = sample_table_add(samples, live->stack, live->context, values, true);
        if (!entry) samples->warnings |= WARNING_OUT_OF_MEMORY;
        sample_table_add_variance(samples, entry, INUSE_OBJECTS, live->weight, live->size);
    }
}
