// Fills Tables from Ruby. Every id is checked, so no call can leave a dangling one.
#include "binding/tables/tables.h"

static uint32_t string(struct profile *profile, VALUE text)
{
    Check_Type(text, T_STRING);
    return profile_string(profile, RSTRING_PTR(text), RSTRING_LEN(text));
}

static struct value_type value_type(struct profile *profile, VALUE name, VALUE unit)
{
    return (struct value_type){string(profile, name), string(profile, unit)};
}

static VALUE create(VALUE self)
{
    return tables_new();
}

static VALUE add_column(VALUE self, VALUE name, VALUE unit)
{
    struct profile *profile = tables_writable(self);
    if (table_count(&profile->rows) > 0) rb_raise(rb_eArgError, "columns come before rows");
    profile_add_column(profile, value_type(profile, name, unit));
    return tables_built(profile, profile->columns.count - 1);
}

static VALUE add_comment(VALUE self, VALUE text)
{
    struct profile *profile = tables_writable(self);
    profile_add_comment(profile, string(profile, text));
    return tables_built(profile, profile->comments.count);
}

static VALUE set_period(VALUE self, VALUE name, VALUE unit, VALUE period)
{
    struct profile *profile = tables_writable(self);
    profile->period_type = value_type(profile, name, unit);
    profile->period = tables_integer(period);
    tables_built(profile, 0);
    return self;
}

static VALUE set_times(VALUE self, VALUE time, VALUE duration)
{
    struct profile *profile = tables_writable(self);
    profile->time_nanos = tables_integer(time);
    profile->duration_nanos = tables_integer(duration);
    return self;
}

static VALUE set_default_type(VALUE self, VALUE name)
{
    struct profile *profile = tables_writable(self);
    profile->default_type = string(profile, name);
    return tables_built(profile, 0);
}

static VALUE add_mapping(VALUE self, VALUE file, VALUE build_id, VALUE start, VALUE limit,
                         VALUE offset)
{
    struct profile *profile = tables_writable(self);
    struct mapping mapping = {NUM2ULL(start), NUM2ULL(limit), NUM2ULL(offset),
                              string(profile, file), string(profile, build_id)};
    return tables_built(profile, profile_mapping(profile, mapping));
}

static VALUE add_function(VALUE self, VALUE name, VALUE file, VALUE start_line)
{
    struct profile *profile = tables_writable(self);
    struct function function = {string(profile, name), string(profile, file),
                                tables_integer(start_line)};
    return tables_built(profile, profile_function(profile, function));
}

static VALUE add_frame(VALUE self, VALUE function, VALUE line, VALUE mapping, VALUE inlined,
                       VALUE address)
{
    struct profile *profile = tables_writable(self);
    struct frame frame = {
        .function = tables_id(function, 0, table_count(&profile->functions)),
        .line = tables_id(line, 0, UINT32_MAX),
        .mapping = tables_id(mapping, 0, table_count(&profile->mappings)),
        .inlined = RTEST(inlined),
        .address = NUM2ULL(address),
    };
    return tables_built(profile, profile_frame(profile, frame));
}

static VALUE add_stack(VALUE self, VALUE parent, VALUE frames)
{
    struct profile *profile = tables_writable(self);
    uint32_t stack = tables_id(parent, 0, table_count(&profile->stacks));
    Check_Type(frames, T_ARRAY);
    for (long index = 0; index < RARRAY_LEN(frames); index++) {
        uint32_t frame = tables_id(RARRAY_AREF(frames, index), 1, table_count(&profile->frames));
        stack = profile_stack(profile, stack, frame);
    }
    return tables_built(profile, stack);
}

static struct label label(struct profile *profile, VALUE entry)
{
    Check_Type(entry, T_ARRAY);
    VALUE value = rb_ary_entry(entry, 1), unit = rb_ary_entry(entry, 2);
    struct label label = {.key = string(profile, rb_ary_entry(entry, 0))};
    if (RB_TYPE_P(value, T_STRING)) {
        label.text = string(profile, value);
    } else {
        label.number = tables_integer(value);
        if (!NIL_P(unit)) label.unit = string(profile, unit);
    }
    return label;
}

static VALUE add_label_set(VALUE self, VALUE entries)
{
    struct profile *profile = tables_writable(self);
    Check_Type(entries, T_ARRAY);
    long count = RARRAY_LEN(entries);
    VALUE buffer;
    struct label *labels = ALLOCV_N(struct label, buffer, count + 1);
    for (long index = 0; index < count; index++)
        labels[index] = label(profile, RARRAY_AREF(entries, index));
    uint32_t id = profile_label_set(profile, labels, count);
    ALLOCV_END(buffer);
    return tables_built(profile, id);
}

static VALUE add_row(VALUE self, VALUE stack, VALUE labels, VALUE amounts)
{
    struct profile *profile = tables_writable(self);
    Check_Type(amounts, T_ARRAY);
    long count = profile->columns.count;
    if (RARRAY_LEN(amounts) != count) rb_raise(rb_eArgError, "a row has %ld values", count);

    VALUE buffer;
    int64_t *values = ALLOCV_N(int64_t, buffer, count + 1);
    for (long column = 0; column < count; column++)
        values[column] = tables_integer(RARRAY_AREF(amounts, column));
    uint32_t id = profile_add(profile, tables_id(stack, 0, table_count(&profile->stacks)),
                              tables_id(labels, 0, blobs_count(&profile->label_sets)), values);
    ALLOCV_END(buffer);
    return tables_built(profile, id);
}

static VALUE add_variance(VALUE self, VALUE row, VALUE column, VALUE variance)
{
    struct profile *profile = tables_writable(self);
    uint32_t id = tables_id(row, 1, table_count(&profile->rows));
    if (profile->columns.count == 0) rb_raise(rb_eIndexError, "there are no columns");
    Check_Type(variance, T_FLOAT);
    profile_add_variance(profile, id, tables_id(column, 0, profile->columns.count - 1),
                         RFLOAT_VALUE(variance));
    return tables_built(profile, id);
}

static VALUE add_event(VALUE self, VALUE row, VALUE start, VALUE length)
{
    struct profile *profile = tables_writable(self);
    profile_add_event(profile,
                      (struct event){tables_integer(start), tables_id(length, 0, UINT32_MAX),
                                     tables_id(row, 1, table_count(&profile->rows))});
    return tables_built(profile, profile->timeline.count);
}

static VALUE clear_rows(VALUE self)
{
    struct profile *profile = tables_writable(self);
    table_free(&profile->rows);
    vec_free(&profile->timeline);
    vec_free(&profile->variances);
    return self;
}

static VALUE clear_variances(VALUE self)
{
    vec_free(&tables_writable(self)->variances);
    return self;
}

void tables_define_builder(VALUE tables)
{
    rb_define_singleton_method(tables, "create", create, 0);
    rb_define_method(tables, "add_column", add_column, 2);
    rb_define_method(tables, "add_comment", add_comment, 1);
    rb_define_method(tables, "set_period", set_period, 3);
    rb_define_method(tables, "set_times", set_times, 2);
    rb_define_method(tables, "default_type=", set_default_type, 1);
    rb_define_method(tables, "add_mapping", add_mapping, 5);
    rb_define_method(tables, "add_function", add_function, 3);
    rb_define_method(tables, "add_frame", add_frame, 5);
    rb_define_method(tables, "add_stack", add_stack, 2);
    rb_define_method(tables, "add_label_set", add_label_set, 1);
    rb_define_method(tables, "add_row", add_row, 3);
    rb_define_method(tables, "add_variance", add_variance, 3);
    rb_define_method(tables, "add_event", add_event, 3);
    rb_define_method(tables, "clear_variances", clear_variances, 0);
    rb_define_method(tables, "clear_rows", clear_rows, 0);
}
