#include "binding/tables_parts.h"

static VALUE tables_class;

static void tables_free(void *profile)
{
    profile_free(profile);
    ruby_xfree(profile);
}

static size_t tables_size(const void *profile)
{
    return sizeof(struct profile) + profile_bytes(profile);
}

static const rb_data_type_t tables_type = {
    .wrap_struct_name = "Profiler::Tables",
    .function = {.dfree = tables_free, .dsize = tables_size},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED,
};

VALUE tables_new(void)
{
    struct profile *profile;
    VALUE tables = TypedData_Make_Struct(tables_class, struct profile, &tables_type, profile);
    profile_init(profile);
    return tables;
}

struct profile *tables_profile(VALUE tables)
{
    return rb_check_typeddata(tables, &tables_type);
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

uint32_t tables_id(VALUE id, uint32_t first, uint32_t last)
{
    Check_Type(id, T_FIXNUM);
    long number = FIX2LONG(id);
    if (number < first || number > last)
        rb_raise(rb_eIndexError, "%ld is outside %u..%u", number, first, last);
    return (uint32_t)number;
}

void tables_define(VALUE module)
{
    rb_global_variable(&tables_class);
    tables_class = rb_define_class_under(module, "Tables", rb_cObject);
    rb_undef_alloc_func(tables_class);
    tables_define_builder(tables_class);
    tables_define_codec(tables_class);
}
