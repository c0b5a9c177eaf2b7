#include "binding/tables/tables.h"

static VALUE tables_class;

struct tables {
    struct profile profile;
    ssize_t reported; // bytes that GC has been told of
};

static void tables_free(void *data)
{
    struct tables *tables = data;
    if (tables->reported) rb_gc_adjust_memory_usage(-tables->reported);
    profile_free(&tables->profile);
    ruby_xfree(tables);
}

static size_t tables_size(const void *profile)
{
    return sizeof(struct tables) + profile_bytes(profile);
}

static const rb_data_type_t tables_type = {
    .wrap_struct_name = "Profiler::Tables",
    .function = {.dfree = tables_free, .dsize = tables_size},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED,
};

VALUE tables_new(void)
{
    struct tables *data;
    VALUE tables = TypedData_Make_Struct(tables_class, struct tables, &tables_type, data);
    profile_init(&data->profile);
    return tables;
}

struct profile *tables_profile(VALUE tables)
{
    return rb_check_typeddata(tables, &tables_type);
}

const struct profile *tables_readable(VALUE tables)
{
    const struct profile *profile = tables_profile(tables);
    if (profile->failed) rb_memerror();
    return profile;
}

struct profile *tables_writable(VALUE tables)
{
    rb_check_frozen(tables);
    return tables_profile(tables);
}

VALUE tables_built(const struct profile *profile, uint32_t id)
{
    if (profile->failed) rb_memerror();
    return UINT2NUM(id);
}

int64_t tables_integer(VALUE number)
{
    if (!RB_INTEGER_TYPE_P(number)) Check_Type(number, T_FIXNUM);
    return NUM2LL(number);
}

uint32_t tables_id(VALUE id, uint32_t first, uint32_t last)
{
    Check_Type(id, T_FIXNUM);
    long number = FIX2LONG(id);
    if (number < first || number > last)
        rb_raise(rb_eIndexError, "%ld is outside %u..%u", number, first, last);
    return (uint32_t)number;
}

// GC cannot see malloc, and a loop that makes profiles allocates too few objects to bring one on.
static VALUE tables_freeze(VALUE self)
{
    struct tables *tables = rb_check_typeddata(self, &tables_type);
    ssize_t growth = (ssize_t)profile_bytes(&tables->profile) - tables->reported;
    tables->reported += growth;
    rb_gc_adjust_memory_usage(growth);
    return rb_obj_freeze(self);
}

void tables_define(VALUE module)
{
    rb_global_variable(&tables_class);
    tables_class = rb_define_class_under(module, "Tables", rb_cObject);
    rb_undef_alloc_func(tables_class);
    tables_define_builder(tables_class);
    tables_define_codec(tables_class);
    tables_define_operations(tables_class);
    tables_define_readers(tables_class);
    rb_define_method(tables_class, "freeze", tables_freeze, 0);
}
