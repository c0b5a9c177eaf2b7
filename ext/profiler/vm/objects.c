#include "vm/objects.h"

#include <errno.h>
#include <ruby/debug.h>

#include "core/numbers.h"
#include "vm/gc.h"
#include "vm/ractors.h"

#ifdef HAVE_RB_OBJ_MEMSIZE_OF
size_t rb_obj_memsize_of(VALUE object); // exported, but in no header
#endif

enum { SMALLEST_SLOT = 40 };

long vm_allocations_left;
static void (*allocation_hook)(VALUE object);

// Every allocation pays for this, sampled or not.
static void on_allocation(VALUE data, rb_trace_arg_t *event)
{
    if (RB_LIKELY(--vm_allocations_left > 0)) return;

    int saved_errno = errno;
    if (allocation_hook) allocation_hook(rb_tracearg_object(event));
    errno = saved_errno;
}

void vm_watch_allocations(void (*hook)(VALUE object))
{
    rb_event_hook_func_t function = (rb_event_hook_func_t)(void (*)(void))on_allocation;
    if (allocation_hook) rb_remove_event_hook(function);
    allocation_hook = hook;
    if (!hook) return;
    rb_add_event_hook2(function, RUBY_INTERNAL_EVENT_NEWOBJ, Qnil,
                       RUBY_EVENT_HOOK_FLAG_SAFE | RUBY_EVENT_HOOK_FLAG_RAW_ARG);
}

VALUE vm_class_of(VALUE object)
{
    enum ruby_value_type type = RB_BUILTIN_TYPE(object);
    if (type == T_IMEMO || type == T_ICLASS || type == T_NODE || type == T_NONE) return Qnil;

    VALUE klass = RBASIC_CLASS(object) ? rb_class_real(RBASIC_CLASS(object)) : 0;
    return klass ? klass : Qnil;
}

bool vm_is_interned(VALUE object)
{
    enum ruby_value_type type = RB_BUILTIN_TYPE(object);
    return type == T_SYMBOL || (type == T_STRING && RB_FL_TEST_RAW(object, RSTRING_FSTR));
}

// An extension's size callback, and Ruby's own for classes, have crashed other profilers.
static bool is_safe_to_measure(VALUE object)
{
    switch (RB_BUILTIN_TYPE(object)) {
    case T_STRING:
    case T_ARRAY:
    case T_HASH:
    case T_OBJECT:
    case T_STRUCT:
    case T_BIGNUM:
    case T_REGEXP:
    case T_MATCH:
        return true;
    case T_DATA:
        return RBASIC_CLASS(object) == rb_cProc || RBASIC_CLASS(object) == rb_cTime;
    default:
        return false;
    }
}

size_t vm_size_of(VALUE object)
{
    if (!is_safe_to_measure(object)) return SMALLEST_SLOT;
#ifdef HAVE_RB_OBJ_MEMSIZE_OF
    return rb_obj_memsize_of(object);
#else
    return SMALLEST_SLOT + (RB_TYPE_P(object, T_STRING) ? (size_t)RSTRING_LEN(object) : 0);
#endif
}

#ifdef HAVE_RB_OBJSPACE_EACH_OBJECTS

// Exported, but in no header.
void rb_objspace_each_objects(int (*visit)(void *start, void *end, size_t stride, void *data),
                              void *data);

static int weigh_page(void *start, void *end, size_t stride, void *data)
{
    struct object_bytes *sums = data;
    for (VALUE object = (VALUE)start; object < (VALUE)end; object += stride) {
        if (RB_BUILTIN_TYPE(object) == T_NONE) continue;
        sums->slots += stride;
        sums->owned += beyond(vm_size_of(object), stride);
    }
    return 0;
}

bool vm_weigh_objects(struct object_bytes *sums)
{
    if (vm_gc_heap_bytes() == 0 || vm_has_other_ractors()) return false;
    *sums = (struct object_bytes){0};
    rb_objspace_each_objects(weigh_page, sums);
    return true;
}

#else

bool vm_weigh_objects(struct object_bytes *sums)
{
    return false;
}

#endif
