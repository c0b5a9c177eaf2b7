// Tables to and from pprof bytes, with the GVL released.
#include "binding/tables_parts.h"

#include <ruby/thread.h>

#include "pprof/encode.h"

struct encoding {
    const struct profile *profile;
    VALUE texts;
    struct blobs notes;
    struct vec out;
};

static void *encode_unlocked(void *data)
{
    struct encoding *job = data;
    return pprof_encode(job->profile, &job->notes, &job->out) ? job : NULL;
}

static VALUE encode_body(VALUE data)
{
    struct encoding *job = (struct encoding *)data;
    for (long index = 0; index < RARRAY_LEN(job->texts); index++) {
        VALUE text = RARRAY_AREF(job->texts, index);
        Check_Type(text, T_STRING);
        uint32_t id;
        if (!blobs_intern(&job->notes, RSTRING_PTR(text), RSTRING_LEN(text), &id)) rb_memerror();
    }
    if (!rb_thread_call_without_gvl(encode_unlocked, job, NULL, NULL)) rb_memerror();
    return rb_str_new(job->out.items, job->out.count);
}

static VALUE encode_cleanup(VALUE data)
{
    struct encoding *job = (struct encoding *)data;
    blobs_free(&job->notes);
    vec_free(&job->out);
    return Qnil;
}

// Freezes the tables, since another thread could otherwise add to them meanwhile.
static VALUE encode(VALUE self, VALUE notes)
{
    Check_Type(notes, T_ARRAY);
    struct encoding job = {.profile = tables_profile(rb_obj_freeze(self)), .texts = notes};
    blobs_init(&job.notes);
    vec_init(&job.out, 1, heap_allocator);
    VALUE bytes = rb_ensure(encode_body, (VALUE)&job, encode_cleanup, (VALUE)&job);
    RB_GC_GUARD(self);
    return bytes;
}

void tables_define_codec(VALUE tables)
{
    rb_define_method(tables, "encode", encode, 1);
}
