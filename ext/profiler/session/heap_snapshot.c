#include "session/heap_snapshot.h"

#include "hooks/live_heap.h"
#include "session/process.h"
#include "symbolize/heap_profile.h"
#include "symbolize/sampled_objects.h"

struct taking {
    struct heap_snapshot snapshot;
    struct heap_walk walk;
    struct profile *result;
    // Filled without the GVL, so no Ruby object may own it: the child of a fork would free it half
    // made.
    struct profile profile;
    VALUE sampled;
};

// Those of the recording that follows the most.
static VALUE objects_of_known_origin(void)
{
    struct recording *best = NULL;
    process_after_fork();
    for (struct recording *each = NULL; (each = recordings_next(each));)
        if (each->options.heap &&
            (!best || each->samples.objects.count > best->samples.objects.count))
            best = each;

    VALUE self = best ? best->self : Qnil;
    if (best) live_heap_survey(best, false);
    VALUE sampled = sampled_objects(best);
    RB_GC_GUARD(self);
    return sampled;
}

static VALUE take(VALUE argument)
{
    struct taking *taking = (struct taking *)argument;
    struct heap_walk *walk = &taking->walk;
    enum walk_status status = heap_walk_run(walk, taking->sampled, sampled_count(taking->sampled));
    if (status == WALK_DONE) heap_profile_fill(&taking->profile, walk, taking->sampled);
    if (status == WALK_DONE && taking->profile.failed) status = WALK_NO_MEMORY;

    struct profile empty = *taking->result;
    *taking->result = taking->profile;
    taking->profile = empty;
    taking->snapshot = (struct heap_snapshot){status, walk->pause};
    return Qnil;
}

// A stale word on this stack may keep the Array, which must not then keep the objects.
static VALUE end_taking(VALUE argument)
{
    struct taking *taking = (struct taking *)argument;
    heap_walk_free(&taking->walk);
    profile_free(&taking->profile);
    return rb_ary_clear(taking->sampled);
}

struct heap_snapshot heap_snapshot_take(struct profile *profile)
{
    struct taking taking = {.result = profile, .sampled = objects_of_known_origin()};
    profile_init(&taking.profile);
    rb_ensure(take, (VALUE)&taking, end_taking, (VALUE)&taking);
    return taking.snapshot;
}
