#include "heap/steps.h"

#include <ruby/debug.h>

#include "core/numbers.h"
#include "core/stable_name.h"
#include "core/utf8.h"
#include "vm/frames.h"
#include "vm/graph/references.h"

enum { LONGEST_STEP = 400, LEAST_SERIAL_DIGITS = 3 };

struct name {
    char bytes[LONGEST_STEP];
    size_t length;
};

struct known_module {
    uint64_t module;
    struct place place;
};

struct known_block {
    uint64_t code;
    uint64_t klass;
    uint64_t step;
};

void steps_init(struct steps *steps, struct paths *paths)
{
    steps->paths = paths;
    table_init(&steps->modules, sizeof(uint64_t), sizeof(struct known_module), heap_allocator);
    table_init(&steps->blocks, 2 * sizeof(uint64_t), sizeof(struct known_block), heap_allocator);
    vec_init(&steps->scrubbed, 1, heap_allocator);
    steps->in_c = profile_cstring(&paths->names, "<cfunc>");
}

void steps_free(struct steps *steps)
{
    table_free(&steps->modules);
    table_free(&steps->blocks);
    vec_free(&steps->scrubbed);
}

static void add_bytes(struct name *name, const char *bytes, size_t length)
{
    length = least(length, sizeof name->bytes - name->length);
    memcpy(name->bytes + name->length, bytes, length);
    name->length += length;
}

static void add_text(struct name *name, const char *text)
{
    add_bytes(name, text, strlen(text));
}

static void add_string(struct name *name, VALUE string)
{
    if (RB_TYPE_P(string, T_STRING))
        add_bytes(name, RSTRING_PTR(string), (size_t)RSTRING_LEN(string));
}

// Converting from another encoding could load a library, so bytes are taken for UTF-8.
static uint32_t intern(struct steps *steps, const char *bytes, size_t length)
{
    struct profile *names = &steps->paths->names;
    steps->scrubbed.count = 0;
    if (length == 0) return 0;
    names->failed |= !utf8_scrub((const uint8_t *)bytes, length, &steps->scrubbed);
    return names->failed ? 0 : profile_string(names, steps->scrubbed.items, steps->scrubbed.count);
}

static uint32_t intern_name(struct steps *steps, struct name *name)
{
    return intern(steps, name->bytes, stable_name(name->bytes, name->length));
}

static uint32_t step_of(struct steps *steps, enum step_kind kind, struct name *name,
                        struct place place, uint32_t class_name)
{
    struct step step = {intern_name(steps, name), place.file, place.line, class_name, kind};
    return paths_step(steps->paths, step);
}

static struct place place_in(struct steps *steps, VALUE file, long line)
{
    if (!RB_TYPE_P(file, T_STRING) || line <= 0) return (struct place){steps->in_c};
    return (struct place){intern(steps, RSTRING_PTR(file), (size_t)RSTRING_LEN(file)),
                          (uint32_t)line};
}

static struct place place_of_code(struct steps *steps, VALUE handle)
{
    VALUE line = rb_profile_frame_first_lineno(handle);
    if (!FIXNUM_P(line)) return (struct place){steps->in_c};
    VALUE file = rb_profile_frame_absolute_path(handle);
    return place_in(steps, RTEST(file) ? file : rb_profile_frame_path(handle), FIX2LONG(line));
}

struct place steps_place_of(struct steps *steps, const struct constant *constant)
{
    return place_in(steps, constant->file, constant->line);
}

static void remember(struct steps *steps, VALUE module, struct place place)
{
    uint32_t id = table_intern(&steps->modules, &(uint64_t){module});
    steps->paths->names.failed |= id == 0;
    if (id) ((struct known_module *)table_at(&steps->modules, id))->place = place;
}

void steps_note_module(struct steps *steps, VALUE module, const struct constant *constant)
{
    VALUE name = rb_class_path_cached(module);
    long length = RSTRING_LEN(constant->name);
    if (constant->file == Qfalse || !RB_TYPE_P(name, T_STRING) || RSTRING_LEN(name) < length)
        return;

    const char *last = RSTRING_END(name) - length;
    if (memcmp(last, RSTRING_PTR(constant->name), (size_t)length) == 0 &&
        (last == RSTRING_PTR(name) || last[-1] == ':'))
        remember(steps, module, steps_place_of(steps, constant));
}

// Autoloaders find `LineItem` in line_item.rb.
static bool is_named_after(VALUE file, VALUE module)
{
    VALUE name = rb_class_path_cached(module);
    if (!RB_TYPE_P(file, T_STRING) || !RB_TYPE_P(name, T_STRING)) return false;

    long at = RSTRING_LEN(file) - (long)strlen(".rb"), left = RSTRING_LEN(name);
    while (at > 0 && left > 0 && RSTRING_PTR(name)[left - 1] != ':') {
        char letter = RSTRING_PTR(file)[--at];
        if (letter != '_' && letter != rb_tolower(RSTRING_PTR(name)[--left])) return false;
    }
    return at > 0 && RSTRING_PTR(file)[at - 1] == '/';
}

struct first_method {
    VALUE module;
    VALUE code;
    long line;
    bool in_own_file;
};

static void note_method(VALUE code, void *data)
{
    struct first_method *first = data;
    VALUE line = rb_profile_frame_first_lineno(code);
    bool in_own_file = is_named_after(rb_profile_frame_path(code), first->module);
    if (!FIXNUM_P(line) || (first->in_own_file && !in_own_file)) return;
    if (!first->code || in_own_file != first->in_own_file || FIX2LONG(line) < first->line)
        *first = (struct first_method){first->module, code, FIX2LONG(line), in_own_file};
}

// One that no constant places is where its first method is.
struct place steps_module_place(struct steps *steps, VALUE module)
{
    uint32_t id = table_find(&steps->modules, &(uint64_t){module});
    if (id) return ((const struct known_module *)table_at(&steps->modules, id))->place;

    struct first_method first = {module};
    vm_each_own_method(module, note_method, &first);
    if (vm_is_singleton_class(RBASIC_CLASS(module)))
        vm_each_own_method(RBASIC_CLASS(module), note_method, &first);
    struct place place =
        first.code ? place_of_code(steps, first.code) : (struct place){steps->in_c};
    remember(steps, module, place);
    return place;
}

static void add_class_name(struct name *name, VALUE klass)
{
    VALUE named = klass;
    while (RTEST(named) && !(RB_TYPE_P(named, T_CLASS) && RTEST(rb_class_path_cached(named))))
        named = rb_class_get_superclass(named);
    if (named != klass) add_text(name, "anonymous ");
    if (RTEST(named))
        add_string(name, rb_class_path_cached(named));
    else
        add_text(name, "Object");
}

static uint32_t class_name(struct steps *steps, VALUE klass)
{
    struct name name = {.length = 0};
    add_class_name(&name, klass);
    return intern_name(steps, &name);
}

uint32_t steps_root(struct steps *steps, VALUE owner, const char *joint, VALUE last,
                    struct place place)
{
    struct name name = {.length = 0};
    if (!NIL_P(owner)) add_string(&name, rb_class_path_cached(owner));
    add_text(&name, joint);
    add_string(&name, last);
    return step_of(steps, STEP_ROOT, &name, place, 0);
}

// Libraries put an object's id in such keys, which differs from run to run.
static void add_without_serials(struct name *name, const char *bytes, size_t length)
{
    for (size_t at = 0, end; at < length; at = end) {
        for (end = at; end < length && rb_isdigit(bytes[end]);) end++;
        if (end - at >= LEAST_SERIAL_DIGITS && (at == 0 || !rb_isalpha(bytes[at - 1]))) {
            add_text(name, "N");
        } else {
            end = most(end, at + 1);
            add_bytes(name, bytes + at, end - at);
        }
    }
}

uint32_t steps_key(struct steps *steps, enum step_kind kind, const char *format, VALUE symbol)
{
    struct name name = {.length = 0};
    const char *slot = strstr(format, "%s");
    VALUE key = SYMBOL_P(symbol) ? rb_sym2str(symbol) : Qnil;
    add_bytes(&name, format, (size_t)(slot - format));
    if (RTEST(key)) add_without_serials(&name, RSTRING_PTR(key), (size_t)RSTRING_LEN(key));
    add_text(&name, slot + 2);
    return step_of(steps, kind, &name, (struct place){0}, 0);
}

uint32_t steps_variable(struct steps *steps, uint32_t holder, const char *prefix, VALUE last)
{
    struct name name = {.length = 0};
    add_text(&name, prefix);
    add_string(&name, last);
    const struct step *owner = path_last_step(steps->paths, holder);
    return step_of(steps, STEP_VARIABLE, &name, (struct place){owner->file, owner->line}, 0);
}

uint32_t steps_instance(struct steps *steps, VALUE klass, bool is_container)
{
    uint32_t name = class_name(steps, klass);
    struct place place = steps_module_place(steps, klass);
    enum step_kind kind = is_container ? STEP_CONTAINER : STEP_OBJECT;
    return paths_step(steps->paths, (struct step){name, place.file, place.line, name, kind});
}

static void note_code(VALUE referent, void *code)
{
    if (vm_is_handle(referent)) *(VALUE *)code = referent;
}

static uint32_t block_step(struct steps *steps, VALUE code, VALUE klass)
{
    struct place place = code ? place_of_code(steps, code) : (struct place){0};
    if (place.line == 0) return steps_instance(steps, klass, false);

    struct blob file = blobs_at(&steps->paths->names.strings, place.file);
    size_t start = file.length;
    while (start > 0 && file.bytes[start - 1] != '/') start--;
    char line[16];
    (void)snprintf(line, sizeof line, ":%u)", place.line);

    struct name name = {.length = 0};
    add_class_name(&name, klass);
    add_text(&name, " (");
    if (start > 0 && file.bytes[0] == '(') add_text(&name, "(eval at ");
    add_bytes(&name, file.bytes + start, file.length - start);
    add_text(&name, line);
    return step_of(steps, STEP_OBJECT, &name, place, class_name(steps, klass));
}

uint32_t steps_proc(struct steps *steps, VALUE proc, VALUE klass)
{
    VALUE code = 0;
    vm_each_reference(proc, note_code, &code);
    uint32_t id = table_intern(&steps->blocks, &(struct known_block){code, klass});
    steps->paths->names.failed |= id == 0;
    if (id == 0) return 0;

    struct known_block *block = table_at(&steps->blocks, id);
    if (block->step == 0) block->step = block_step(steps, code, klass);
    return (uint32_t)block->step;
}

// Away from the roots, it must not be taken for one of its instances.
uint32_t steps_module(struct steps *steps, VALUE module, enum step_kind kind)
{
    struct name name = {.length = 0};
    bool is_class = RB_TYPE_P(module, T_CLASS);
    if (kind != STEP_ROOT) add_text(&name, is_class ? "class " : "module ");
    if (RTEST(rb_class_path_cached(module)))
        add_string(&name, rb_class_path_cached(module));
    else
        add_text(&name, "(anonymous)");
    uint32_t label = profile_cstring(&steps->paths->names, is_class ? "Class" : "Module");
    return step_of(steps, kind, &name, steps_module_place(steps, module), label);
}
