// Tables to and from pprof bytes, with the GVL released.
#include "binding/tables/tables.h"

#include <ruby/thread.h>

#include "pprof/decode.h"
#include "pprof/encode.h"
#include "pprof/gzip.h"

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

NORETURN(static void refuse(const char *reason));
static void refuse(const char *reason)
{
    rb_raise(rb_path2class("Profiler::FormatError"), "%s", reason);
}

struct decoding {
    struct profile *profile;
    struct blob file;
    size_t budget;
};

static void *decode_unlocked(void *data)
{
    struct decoding *job = data;
    return (void *)pprof_decode(job->profile, (const uint8_t *)job->file.bytes, job->file.length,
                                job->budget);
}

static VALUE decode(int count, VALUE *arguments, VALUE self)
{
    VALUE bytes, budget;
    rb_scan_args(count, arguments, "11", &bytes, &budget);
    bytes = rb_str_new_frozen(StringValue(bytes));
    VALUE tables = tables_new();
    struct decoding job = {tables_profile(tables),
                           {RSTRING_PTR(bytes), RSTRING_LEN(bytes)},
                           NIL_P(budget) ? SIZE_MAX : NUM2SIZET(budget)};
    const char *error = rb_thread_call_without_gvl(decode_unlocked, &job, NULL, NULL);
    RB_GC_GUARD(bytes);
    if (error == pprof_over_budget) return Qnil;
    if (error) refuse(error);
    return tables;
}

struct inflation {
    const uint8_t *bytes;
    size_t length, limit;
    struct gunzip_output out;
    enum gunzip_status status;
};

static void *gunzip_unlocked(void *data)
{
    struct inflation *job = data;
    job->status = gunzip(job->bytes, job->length, job->limit, &job->out);
    return NULL;
}

static VALUE gunzip_attempt(struct inflation *job, size_t capacity)
{
    VALUE contents = rb_str_buf_new((long)capacity);
    job->out = (struct gunzip_output){(uint8_t *)RSTRING_PTR(contents), capacity, 0};
    rb_thread_call_without_gvl(gunzip_unlocked, job, NULL, NULL);
    if (job->status == GUNZIP_TRUNCATED) refuse("it is truncated: its gzip stream ends early");
    if (job->status == GUNZIP_CORRUPT) refuse("its gzip stream is corrupt");
    if (job->status == GUNZIP_NO_MEMORY) refuse("there is not enough memory to read it");
    if (job->status == GUNZIP_TOO_BIG) return Qnil;

    rb_str_set_len(contents, (long)(job->out.size < capacity ? job->out.size : capacity));
    return contents;
}

// A large file is inflated twice, first to learn its size. So one past the limit takes little
// memory, and any other no more than its contents.
static VALUE gunzip_string(VALUE self, VALUE bytes, VALUE limit)
{
    enum { FIRST_CAPACITY = 64 << 20 };
    bytes = rb_str_new_frozen(StringValue(bytes));
    struct inflation job = {.bytes = (const uint8_t *)RSTRING_PTR(bytes),
                            .length = RSTRING_LEN(bytes),
                            .limit = NUM2SIZET(limit)};
    size_t stated = gunzip_stated_size(job.bytes, job.length);
    VALUE contents = gunzip_attempt(&job, stated <= FIRST_CAPACITY ? stated : 0);
    if (!NIL_P(contents) && job.out.size > job.out.capacity)
        contents = gunzip_attempt(&job, job.out.size);
    RB_GC_GUARD(bytes);
    return contents;
}

void tables_define_codec(VALUE tables)
{
    rb_define_method(tables, "encode", encode, 1);
    rb_define_singleton_method(tables, "decode", decode, -1);
    rb_define_singleton_method(tables, "gunzip", gunzip_string, 2);
}
