// Reads Tables in bulk. A table comes as an Array that ids index, so its entry 0 is a placeholder.
#include "binding/tables/tables.h"

#include "core/stable_name.h"

static VALUE string(const struct profile *profile, uint32_t id)
{
    struct blob text = blobs_at(&profile->strings, id);
    return rb_obj_freeze(rb_utf8_str_new(text.bytes, (long)text.length));
}

static VALUE array_by_id(uint32_t count, VALUE placeholder)
{
    return rb_ary_push(rb_ary_new_capa((long)count + 1), placeholder);
}

static VALUE value_type(const struct profile *profile, struct value_type type)
{
    return rb_assoc_new(string(profile, type.name), string(profile, type.unit));
}

static VALUE columns(VALUE self)
{
    const struct profile *profile = tables_readable(self);
    VALUE all = rb_ary_new();
    for (uint32_t index = 0; index < profile->columns.count; index++)
        rb_ary_push(all,
                    value_type(profile, *(struct value_type *)vec_at(&profile->columns, index)));
    return all;
}

static VALUE comments(VALUE self)
{
    const struct profile *profile = tables_readable(self);
    VALUE all = rb_ary_new();
    for (uint32_t index = 0; index < profile->comments.count; index++)
        rb_ary_push(all, string(profile, *(uint32_t *)vec_at(&profile->comments, index)));
    return all;
}

static VALUE default_type(VALUE self)
{
    const struct profile *profile = tables_readable(self);
    return string(profile, profile->default_type);
}

static VALUE period(VALUE self)
{
    const struct profile *profile = tables_readable(self);
    return rb_ary_push(value_type(profile, profile->period_type), LL2NUM(profile->period));
}

static VALUE time_nanos(VALUE self)
{
    return LL2NUM(tables_readable(self)->time_nanos);
}

static VALUE duration_nanos(VALUE self)
{
    return LL2NUM(tables_readable(self)->duration_nanos);
}

static VALUE stack_count(VALUE self)
{
    return UINT2NUM(table_count(&tables_readable(self)->stacks));
}

static VALUE row_count(VALUE self)
{
    return UINT2NUM(table_count(&tables_readable(self)->rows));
}

static VALUE event_count(VALUE self)
{
    return UINT2NUM(tables_readable(self)->timeline.count);
}

static VALUE mappings(VALUE self)
{
    const struct profile *profile = tables_readable(self);
    VALUE all = array_by_id(table_count(&profile->mappings), Qnil);
    for (uint32_t id = 1; id <= table_count(&profile->mappings); id++) {
        const struct mapping *it = table_at(&profile->mappings, id);
        rb_ary_push(all, rb_ary_new_from_args(5, string(profile, it->file),
                                              string(profile, it->build_id), ULL2NUM(it->start),
                                              ULL2NUM(it->limit), ULL2NUM(it->file_offset)));
    }
    return all;
}

static VALUE functions(VALUE self)
{
    const struct profile *profile = tables_readable(self);
    VALUE all = array_by_id(table_count(&profile->functions), Qnil);
    for (uint32_t id = 1; id <= table_count(&profile->functions); id++) {
        const struct function *it = table_at(&profile->functions, id);
        rb_ary_push(all, rb_ary_new_from_args(3, string(profile, it->name),
                                              string(profile, it->file), LL2NUM(it->start_line)));
    }
    return all;
}

static VALUE frames(VALUE self)
{
    const struct profile *profile = tables_readable(self);
    VALUE all = array_by_id(table_count(&profile->frames), Qnil);
    for (uint32_t id = 1; id <= table_count(&profile->frames); id++) {
        const struct frame *it = table_at(&profile->frames, id);
        rb_ary_push(all, rb_ary_new_from_args(5, UINT2NUM(it->function), UINT2NUM(it->line),
                                              UINT2NUM(it->mapping), it->inlined ? Qtrue : Qfalse,
                                              ULL2NUM(it->address)));
    }
    return all;
}

static VALUE label(const struct profile *profile, struct label label)
{
    VALUE key = string(profile, label.key);
    if (label.text || (!label.number && !label.unit))
        return rb_assoc_new(key, string(profile, label.text));
    return rb_ary_new_from_args(3, key, LL2NUM(label.number),
                                string(profile, (uint32_t)label.unit));
}

static VALUE label_sets(VALUE self)
{
    const struct profile *profile = tables_readable(self);
    VALUE all = rb_ary_new();
    for (uint32_t id = 0; id <= blobs_count(&profile->label_sets); id++) {
        size_t count;
        const struct label *labels = profile_labels_at(profile, id, &count);
        VALUE set = rb_ary_new_capa((long)count);
        for (size_t index = 0; index < count; index++)
            rb_ary_push(set, label(profile, labels[index]));
        rb_ary_push(all, set);
    }
    return all;
}

// One uint32_t member of every item of a table.
static VALUE member(const struct table *table, size_t offset)
{
    VALUE all = array_by_id(table_count(table), INT2FIX(0));
    for (uint32_t id = 1; id <= table_count(table); id++)
        rb_ary_push(all, UINT2NUM(*(uint32_t *)(void *)((char *)table_at(table, id) + offset)));
    return all;
}

static VALUE stack_parents(VALUE self)
{
    return member(&tables_readable(self)->stacks, offsetof(struct stack, parent));
}

static VALUE stack_frames(VALUE self)
{
    return member(&tables_readable(self)->stacks, offsetof(struct stack, frame));
}

static void put_little_endian(char *bytes, uint32_t number)
{
    for (size_t index = 0; index < sizeof number; index++)
        bytes[index] = (char)(number >> (8 * index));
}

// A large trie has millions of nodes, which as Arrays take seconds to pack.
static VALUE packed_stacks(VALUE self)
{
    const struct table *stacks = &tables_readable(self)->stacks;
    long size = (long)(table_count(stacks) * sizeof(uint32_t));
    VALUE distances = rb_str_new(NULL, size), frames = rb_str_new(NULL, size);
    char *distance = RSTRING_PTR(distances), *frame = RSTRING_PTR(frames);
    for (uint32_t id = 1; id <= table_count(stacks); id++) {
        struct stack node = *(struct stack *)table_at(stacks, id);
        put_little_endian(distance + (id - 1) * sizeof id, id - node.parent);
        put_little_endian(frame + (id - 1) * sizeof id, node.frame);
    }
    RB_GC_GUARD(self);
    return rb_assoc_new(distances, frames);
}

static VALUE row_stacks(VALUE self)
{
    return member(&tables_readable(self)->rows, offsetof(struct row, stack));
}

static VALUE row_labels(VALUE self)
{
    return member(&tables_readable(self)->rows, offsetof(struct row, labels));
}

static VALUE row_values(VALUE self, VALUE index)
{
    const struct profile *profile = tables_readable(self);
    if (profile->columns.count == 0) rb_raise(rb_eIndexError, "there are no columns");
    uint32_t column = tables_id(index, 0, profile->columns.count - 1);
    VALUE all = array_by_id(table_count(&profile->rows), INT2FIX(0));
    for (uint32_t id = 1; id <= table_count(&profile->rows); id++)
        rb_ary_push(all, LL2NUM(((struct row *)table_at(&profile->rows, id))->values[column]));
    return all;
}

static VALUE row_variances(VALUE self, VALUE index)
{
    const struct profile *profile = tables_readable(self);
    if (profile->variances.count == 0) return Qnil;

    uint32_t column = tables_id(index, 0, profile->columns.count - 1);
    VALUE all = array_by_id(table_count(&profile->rows), DBL2NUM(0));
    bool any = false;
    for (uint32_t id = 1; id <= table_count(&profile->rows); id++) {
        float variance = profile_variance(profile, id, column);
        any |= variance > 0;
        rb_ary_push(all, DBL2NUM(variance));
    }
    return any ? all : Qnil;
}

static VALUE path(VALUE self, VALUE stack)
{
    const struct profile *profile = tables_readable(self);
    VALUE all = rb_ary_new();
    for (uint32_t id = tables_id(stack, 0, table_count(&profile->stacks)); id != 0;) {
        const struct stack *node = table_at(&profile->stacks, id);
        rb_ary_push(all, UINT2NUM(node->frame));
        id = node->parent;
    }
    return rb_ary_reverse(all);
}

static VALUE events(VALUE self)
{
    const struct vec *timeline = &tables_readable(self)->timeline;
    VALUE rows = rb_ary_new(), starts = rb_ary_new(), lengths = rb_ary_new();
    for (uint32_t index = 0; index < timeline->count; index++) {
        const struct event *event = vec_at(timeline, index);
        rb_ary_push(rows, UINT2NUM(event->row));
        rb_ary_push(starts, LL2NUM(event->start));
        rb_ary_push(lengths, UINT2NUM(event->length));
    }
    return rb_ary_new_from_args(3, rows, starts, lengths);
}

static VALUE stabilize(VALUE self, VALUE name)
{
    Check_Type(name, T_STRING);
    VALUE copy = rb_utf8_str_new(RSTRING_PTR(name), RSTRING_LEN(name));
    rb_str_set_len(copy, (long)stable_name(RSTRING_PTR(copy), (size_t)RSTRING_LEN(copy)));
    RB_GC_GUARD(name);
    return rb_obj_freeze(copy);
}

void tables_define_readers(VALUE tables)
{
    rb_define_singleton_method(tables, "stable_name", stabilize, 1);
    rb_define_method(tables, "columns", columns, 0);
    rb_define_method(tables, "comments", comments, 0);
    rb_define_method(tables, "default_type", default_type, 0);
    rb_define_method(tables, "period", period, 0);
    rb_define_method(tables, "time_nanos", time_nanos, 0);
    rb_define_method(tables, "duration_nanos", duration_nanos, 0);
    rb_define_method(tables, "stack_count", stack_count, 0);
    rb_define_method(tables, "row_count", row_count, 0);
    rb_define_method(tables, "event_count", event_count, 0);
    rb_define_method(tables, "mappings", mappings, 0);
    rb_define_method(tables, "functions", functions, 0);
    rb_define_method(tables, "frames", frames, 0);
    rb_define_method(tables, "label_sets", label_sets, 0);
    rb_define_method(tables, "stack_parents", stack_parents, 0);
    rb_define_method(tables, "stack_frames", stack_frames, 0);
    rb_define_method(tables, "packed_stacks", packed_stacks, 0);
    rb_define_method(tables, "row_stacks", row_stacks, 0);
    rb_define_method(tables, "row_labels", row_labels, 0);
    rb_define_method(tables, "row_values", row_values, 1);
    rb_define_method(tables, "row_variances", row_variances, 1);
    rb_define_method(tables, "path", path, 1);
    rb_define_method(tables, "events", events, 0);
}
