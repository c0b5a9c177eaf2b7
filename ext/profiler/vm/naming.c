#include "vm/naming.h"

#include <ruby/debug.h>
#include <ruby/encoding.h>

#include "core/stable_name.h"
#include "vm/name_cache.h"

enum { LONGEST_NAME = 1024 };

static VALUE to_string(VALUE value)
{
    if (SYMBOL_P(value)) return rb_sym2str(value);
    if (FIXNUM_P(value)) return rb_fix2str(value, 10);
    return RB_TYPE_P(value, T_STRING) ? value : Qnil;
}

// Bytes with no encoding of their own, such as a path under the C locale, are most likely UTF-8.
static VALUE to_utf8(VALUE string)
{
    if (rb_enc_str_asciionly_p(string)) return string;

    rb_encoding *encoding = rb_enc_get(string);
    if (encoding != rb_ascii8bit_encoding() && encoding != rb_usascii_encoding())
        string = rb_str_conv_enc_opts(string, encoding, rb_utf8_encoding(),
                                      ECONV_INVALID_REPLACE | ECONV_UNDEF_REPLACE, Qnil);
    string = rb_enc_associate(rb_str_dup(string), rb_utf8_encoding());
    VALUE scrubbed = rb_str_scrub(string, rb_utf8_str_new_cstr("\xEF\xBF\xBD"));
    return NIL_P(scrubbed) ? string : scrubbed;
}

static size_t length_within(VALUE utf8, size_t limit)
{
    if ((size_t)RSTRING_LEN(utf8) <= limit) return (size_t)RSTRING_LEN(utf8);
    while (limit > 0 && (RSTRING_PTR(utf8)[limit] & 0xc0) == 0x80) limit--;
    return limit;
}

uint32_t vm_text(struct profile *profile, VALUE value, size_t limit)
{
    VALUE string = to_string(value);
    if (NIL_P(string)) return 0;

    string = to_utf8(string);
    uint32_t id = profile_string(profile, RSTRING_PTR(string), length_within(string, limit));
    RB_GC_GUARD(string);
    return id;
}

uint32_t vm_name(struct profile *profile, VALUE name)
{
    if (!RB_TYPE_P(name, T_STRING)) return profile_cstring(profile, "(unknown)");

    char text[LONGEST_NAME];
    name = to_utf8(name);
    size_t length = length_within(name, sizeof text);
    memcpy(text, RSTRING_PTR(name), length);
    RB_GC_GUARD(name);
    return profile_string(profile, text, stable_name(text, length));
}

uint32_t vm_function(struct profile *profile, VALUE handle)
{
    uint32_t known = name_cache_find(profile, handle);
    if (known) return known;

    VALUE path = rb_profile_frame_absolute_path(handle);
    VALUE first_line = rb_profile_frame_first_lineno(handle);
    struct function function = {.name = vm_name(profile, rb_profile_frame_full_label(handle))};
    function.file =
        vm_text(profile, RTEST(path) ? path : rb_profile_frame_path(handle), LONGEST_PATH);
    if (FIXNUM_P(first_line) && FIX2LONG(first_line) > 0)
        function.start_line = FIX2LONG(first_line);
    name_cache_add(profile, handle, function);
    return profile_function(profile, function);
}

// A handle names a block after its method, so a location must too, or the method would be split.
static VALUE without_block_prefix(VALUE label)
{
    if (!RB_TYPE_P(label, T_STRING)) return label;

    const char *text = RSTRING_PTR(label);
    long length = RSTRING_LEN(label);
    const char *in = memmem(text, (size_t)length, " in ", 4);
    long start = in ? in + 4 - text : length;
    return start < length && text[start] != '<' ? rb_str_subseq(label, start, length - start)
                                                : label;
}

uint32_t vm_location_frame(struct profile *profile, VALUE location)
{
    VALUE label = without_block_prefix(rb_funcall(location, rb_intern("label"), 0));
    VALUE path = rb_funcall(location, rb_intern("absolute_path"), 0);
    if (NIL_P(path)) path = rb_funcall(location, rb_intern("path"), 0);
    long line = NUM2LONG(rb_funcall(location, rb_intern("lineno"), 0));

    struct function function = {.name = vm_name(profile, label)};
    function.file = vm_text(profile, path, LONGEST_PATH);
    return profile_frame(profile, (struct frame){.function = profile_function(profile, function),
                                                 .line = line > 0 ? (uint32_t)line : 0});
}
