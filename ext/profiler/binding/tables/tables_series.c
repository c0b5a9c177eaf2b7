#include "binding/tables/tables_series.h"

#include <string.h>

#include "binding/tables/tables.h"

enum { MAX_LABELS = 256, SPAN_ID_LENGTH = 16 };

// The place of a string among `keys`, from 1, or 0 when it is not there.
static long rank(const struct profile *profile, uint32_t string, VALUE keys)
{
    struct blob text = blobs_at(&profile->strings, string);
    for (long index = 0; index < RARRAY_LEN(keys); index++) {
        VALUE key = RARRAY_AREF(keys, index);
        if ((size_t)RSTRING_LEN(key) == text.length &&
            memcmp(RSTRING_PTR(key), text.bytes, text.length) == 0)
            return index + 1;
    }
    return 0;
}

static uint32_t copy_string(struct profile *target, const struct profile *source, uint32_t id)
{
    struct blob text = blobs_at(&source->strings, id);
    return profile_string(target, text.bytes, text.length);
}

// Freezing the source makes sure that it is not also the target.
static const struct profile *checked_source(VALUE source, VALUE keys)
{
    Check_Type(keys, T_ARRAY);
    for (long index = 0; index < RARRAY_LEN(keys); index++)
        Check_Type(RARRAY_AREF(keys, index), T_STRING);
    tables_profile(source);
    return tables_readable(rb_obj_freeze(source));
}

static VALUE add_sets_without(VALUE self, VALUE from, VALUE keys)
{
    const struct profile *source = checked_source(from, keys);
    struct profile *target = tables_writable(self);
    VALUE ids = rb_ary_new_capa(blobs_count(&source->label_sets) + 1);
    for (uint32_t id = 0; id <= blobs_count(&source->label_sets); id++) {
        size_t count, kept = 0;
        const struct label *labels = profile_labels_at(source, id, &count);
        struct label set[MAX_LABELS];
        for (size_t index = 0; index < count && kept < MAX_LABELS; index++) {
            if (labels[index].text == 0 || rank(source, labels[index].key, keys)) continue;
            set[kept++] = (struct label){.key = copy_string(target, source, labels[index].key),
                                         .text = copy_string(target, source, labels[index].text)};
        }
        rb_ary_push(ids, tables_built(target, profile_label_set(target, set, kept)));
    }
    RB_GC_GUARD(from);
    return ids;
}

static bool is_span_id(struct blob text)
{
    if (text.length != SPAN_ID_LENGTH) return false;
    for (size_t index = 0; index < text.length; index++)
        if (!rb_isxdigit(text.bytes[index])) return false;
    return true;
}

// The string id of the set's span id, under the earliest of `keys` that has one, or else 0.
static uint32_t find_span(const struct profile *profile, uint32_t set, VALUE keys)
{
    size_t count;
    const struct label *labels = profile_labels_at(profile, set, &count);
    uint32_t span = 0;
    long best = LONG_MAX;
    for (size_t index = 0; index < count; index++) {
        long place = rank(profile, labels[index].key, keys);
        if (place && place < best && is_span_id(blobs_at(&profile->strings, labels[index].text))) {
            best = place;
            span = labels[index].text;
        }
    }
    return span;
}

static uint32_t add_span(struct profile *target, uint32_t base, uint32_t span)
{
    size_t count;
    const struct label *labels = profile_labels_at(target, base, &count);
    if (count >= MAX_LABELS) rb_raise(rb_eArgError, "too many labels");

    struct label set[MAX_LABELS];
    for (size_t index = 0; index < count; index++) set[index] = labels[index];
    set[count] = (struct label){.key = profile_cstring(target, "span_id"), .text = span};
    return profile_label_set(target, set, count + 1);
}

static VALUE add_sets_with_spans(VALUE self, VALUE from, VALUE keys, VALUE bases)
{
    const struct profile *source = checked_source(from, keys);
    struct profile *target = tables_writable(self);
    Check_Type(bases, T_ARRAY);
    VALUE ids = rb_ary_new_capa(blobs_count(&source->label_sets) + 1);
    for (uint32_t id = 0; id <= blobs_count(&source->label_sets); id++) {
        uint32_t set = tables_id(rb_ary_entry(bases, id), 0, blobs_count(&target->label_sets));
        uint32_t span = find_span(source, id, keys);
        if (span) set = add_span(target, set, copy_string(target, source, span));
        rb_ary_push(ids, tables_built(target, set));
    }
    RB_GC_GUARD(from);
    return ids;
}

static VALUE depth(VALUE self)
{
    const struct table *stacks = &tables_readable(self)->stacks;
    VALUE buffer;
    uint32_t *depths = ALLOCV_N(uint32_t, buffer, table_count(stacks) + 1);
    uint32_t deepest = depths[0] = 0;
    for (uint32_t id = 1; id <= table_count(stacks); id++) {
        depths[id] = depths[((const struct stack *)table_at(stacks, id))->parent] + 1;
        if (depths[id] > deepest) deepest = depths[id];
    }
    ALLOCV_END(buffer);
    return UINT2NUM(deepest);
}

void tables_series_define(VALUE module)
{
    VALUE tables = rb_const_get_at(module, rb_intern("Tables"));
    rb_define_method(tables, "add_sets_without", add_sets_without, 2);
    rb_define_method(tables, "add_sets_with_spans", add_sets_with_spans, 3);
    rb_define_method(tables, "depth", depth, 0);
}
