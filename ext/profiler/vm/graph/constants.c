#include "vm/graph/constants.h"

#include "vm/graph/offsets.h"

// An entry has at least its value, its file, and two ints.
enum { ENTRY_SIZE = 2 * sizeof(VALUE) + 2 * sizeof(int) };

static long value_at = NO_OFFSET, file_at = NO_OFFSET, line_at = NO_OFFSET;

static bool is_prepared(void)
{
    return value_at != NO_OFFSET && file_at != NO_OFFSET && line_at != NO_OFFSET;
}

bool vm_constants_prepare(void)
{
    if (is_prepared()) return true;

    VALUE module = rb_path2class("Profiler");
    ID name = rb_intern("VERSION");
    VALUE value = rb_const_get(module, name);
    VALUE place = rb_funcall(module, rb_intern("const_source_location"), 1, ID2SYM(name));
    if (!RB_TYPE_P(place, T_ARRAY) || RARRAY_LEN(place) != 2) return false;
    VALUE file = RARRAY_AREF(place, 0);
    int line = NUM2INT(RARRAY_AREF(place, 1));

    st_data_t entry;
    st_table *entries = rb_mod_const_at(module, NULL);
    if (st_lookup(entries, name, &entry)) {
        value_at = offset_of_value((void *)entry, ENTRY_SIZE, &value, sizeof value);
        file_at = offset_of_value((void *)entry, ENTRY_SIZE, &file, sizeof file);
        line_at = offset_of_value((void *)entry, ENTRY_SIZE, &line, sizeof line);
    }
    st_free_table(entries);
    return is_prepared();
}

// One that waits for its autoload has Qundef.
static int add(st_data_t name, st_data_t entry, st_data_t found)
{
    struct constant constant = {rb_id2str(name), word_at((void *)entry, value_at),
                                word_at((void *)entry, file_at)};
    memcpy(&constant.line, (const char *)entry + line_at, sizeof constant.line);
    if (constant.name && !RB_SPECIAL_CONST_P(constant.value))
        vec_append((struct vec *)found, &constant, 1);
    return ST_CONTINUE;
}

static int by_name(const void *one, const void *other)
{
    return rb_str_cmp(((const struct constant *)one)->name, ((const struct constant *)other)->name);
}

bool vm_constants_of(VALUE module, struct vec *found)
{
    st_table *entries = rb_mod_const_at(module, NULL);
    found->count = 0;
    bool has_room = vec_reserve(found, entries->num_entries);
    if (has_room) st_foreach(entries, add, (st_data_t)found);
    st_free_table(entries);
    if (has_room) qsort(found->items, found->count, found->item_size, by_name);
    return has_room;
}
