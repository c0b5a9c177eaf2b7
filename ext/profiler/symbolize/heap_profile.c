#include "symbolize/heap_profile.h"

#include <ruby/debug.h>
#include <ruby/thread.h>

#include "os/clock.h"
#include "symbolize/label_sets.h"
#include "symbolize/sampled_objects.h"
#include "vm/naming.h"

struct filling {
    struct profile *profile;
    struct heap_walk *walk;
    VALUE sampled;
    uint32_t *stacks; // by path
    uint32_t *frames; // by step
};

static uint32_t copy_string(const struct filling *filling, uint32_t id)
{
    struct blob text = blobs_at(&filling->walk->paths.names.strings, id);
    return id ? profile_string(filling->profile, text.bytes, text.length) : 0;
}

static uint32_t frame_of(struct filling *filling, uint32_t id)
{
    if (filling->frames[id]) return filling->frames[id];

    const struct step *step = table_at(&filling->walk->paths.steps, id);
    struct function function = {.name = copy_string(filling, step->name), .start_line = step->line};
    function.file = copy_string(filling, step->file);
    struct frame frame = {profile_function(filling->profile, function), step->line};
    return filling->frames[id] = profile_frame(filling->profile, frame);
}

// A path is no deeper than the limit in heap/paths.c.
static uint32_t stack_of(struct filling *filling, uint32_t id)
{
    if (id == 0 || filling->stacks[id]) return filling->stacks[id];

    const struct path *path = path_at(&filling->walk->paths, id);
    uint32_t parent = stack_of(filling, path->parent);
    return filling->stacks[id] =
               profile_stack(filling->profile, parent, frame_of(filling, path->step));
}

// Bytes that Ruby keeps in a hidden object can lie at a step that is no object.
static void add_row(struct filling *filling, uint32_t path, struct label extra, uint64_t objects,
                    uint64_t bytes)
{
    struct profile *profile = filling->profile;
    uint32_t name = copy_string(filling, path_last_step(&filling->walk->paths, path)->class_name);
    struct label labels[] = {{profile_cstring(profile, "class"), name}, extra};
    if (name == 0) labels[0].text = profile_cstring(profile, "(internal)");
    uint32_t set = profile_label_set(profile, labels, extra.key ? 2 : 1);
    profile_add(profile, stack_of(filling, path), set, (int64_t[]){objects, bytes});
}

static uint32_t line_of(struct profile *profile, VALUE handle, VALUE line)
{
    VALUE path = rb_profile_frame_absolute_path(handle);
    if (!RTEST(path)) path = rb_profile_frame_path(handle);
    VALUE text = rb_str_catf(rb_str_dup(path), ":%ld", FIX2LONG(line));
    return vm_text(profile, text, LONGEST_LABEL_VALUE);
}

// Moves each sampled object out of its path's row, into one that says where it was allocated.
static void add_sampled(struct filling *filling)
{
    for (long index = 0; index < sampled_count(filling->sampled); index++) {
        struct finding finding = filling->walk->findings[index];
        VALUE handle = sampled_at(filling->sampled, index, SAMPLED_CODE);
        struct path *path = finding.path ? path_at(&filling->walk->paths, finding.path) : NULL;
        if (!path || NIL_P(handle) || path->objects == 0 || path->bytes < finding.bytes) continue;

        struct label label = {profile_cstring(filling->profile, "allocated_at")};
        label.text =
            line_of(filling->profile, handle, sampled_at(filling->sampled, index, SAMPLED_LINE));
        add_row(filling, finding.path, label, 1, finding.bytes);
        path->objects--;
        path->bytes -= finding.bytes;
    }
}

static void *add_paths(void *argument)
{
    struct filling *filling = argument;
    const struct paths *paths = &filling->walk->paths;
    for (uint32_t id = 1; id <= paths->all.count && !filling->profile->failed; id++) {
        const struct path *path = path_at(paths, id);
        if (path->bytes) add_row(filling, id, (struct label){0}, path->objects, path->bytes);
    }
    return NULL;
}

static VALUE fill(VALUE argument)
{
    struct filling *filling = (struct filling *)argument;
    if (filling->profile->failed) return Qnil;
    add_sampled(filling);
    rb_thread_call_without_gvl(add_paths, filling, NULL, NULL);
    return Qnil;
}

static VALUE end_filling(VALUE argument)
{
    struct filling *filling = (struct filling *)argument;
    free(filling->stacks);
    free(filling->frames);
    return Qnil;
}

static struct value_type add_column(struct profile *profile, const char *name, const char *unit)
{
    struct value_type type = {profile_cstring(profile, name)};
    type.unit = profile_cstring(profile, unit);
    profile_add_column(profile, type);
    return type;
}

void heap_profile_fill(struct profile *profile, struct heap_walk *walk, VALUE sampled)
{
    add_column(profile, "retained_objects", "count");
    profile->period_type = add_column(profile, "retained_space", "bytes");
    profile->default_type = profile->period_type.name;
    profile->period = 1;
    profile->time_nanos = (int64_t)clock_unix();

    struct filling filling = {profile, walk, sampled};
    filling.stacks = calloc((size_t)walk->paths.all.count + 1, sizeof(uint32_t));
    filling.frames = calloc((size_t)table_count(&walk->paths.steps) + 1, sizeof(uint32_t));
    profile->failed |= !filling.stacks || !filling.frames;
    rb_ensure(fill, (VALUE)&filling, end_filling, (VALUE)&filling);
}
