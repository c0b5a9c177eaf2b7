#include "symbolize/sampled_objects.h"

#include <ruby/debug.h>

#include "threads/thread_list.h"
#include "vm/weak.h"

static bool has_source(const struct node *node)
{
    static const char BUILT_IN[] = "<internal:";
    VALUE path = node->line > 0 ? rb_profile_frame_path(node->value) : Qnil;
    return RB_TYPE_P(path, T_STRING) &&
           !(RSTRING_LEN(path) >= (long)strlen(BUILT_IN) &&
             memcmp(RSTRING_PTR(path), BUILT_IN, strlen(BUILT_IN)) == 0);
}

static struct node last_line(uint32_t stack)
{
    while (stack != 0 && stack != NO_ROOM) {
        const struct node *node = stack_table_node(&recordings.stacks, stack);
        if (has_source(node)) return *node;
        stack = node->parent;
    }
    return (struct node){.value = Qnil};
}

// Nothing here lets the recording's objects change, which takes an allocation or another thread.
static void copy_fields(VALUE sampled, const struct vec *objects)
{
    long count = sampled_count(sampled);
    for (long index = 0; index < count && index < objects->count; index++) {
        const struct live_object *live = vec_at(objects, (size_t)index);
        if (!live->released_at || live->weight == 0) continue;

        sampler_lock();
        struct node line = last_line(live->stack);
        sampler_unlock();
        RARRAY_ASET(sampled, SAMPLED_KEY * count + index, live->key);
        RARRAY_ASET(sampled, SAMPLED_CODE * count + index, line.value);
        RARRAY_ASET(sampled, SAMPLED_LINE * count + index, INT2FIX(line.line));
    }
}

VALUE sampled_objects(const struct recording *recording)
{
    long count = recording && recording->running ? recording->samples.objects.count : 0;
    VALUE sampled = rb_obj_hide(rb_ary_new());
    if (count == 0) return sampled;

    rb_ary_store(sampled, SAMPLED_FIELDS * count - 1, Qnil);
    copy_fields(sampled, &recording->samples.objects);
    uint64_t holding_since = clock_now();
    for (long index = 0; index < count; index++) {
        VALUE key = sampled_at(sampled, index, SAMPLED_KEY);
        if (!NIL_P(key)) rb_ary_store(sampled, index, vm_weak_get(key));
        if (index % 64 == 0) thread_give_way(&holding_since);
    }
    return sampled;
}
