#include "vm/graph/references.h"

#include "vm/frames.h"

#if VM_LISTS_REFERENCES

// Exported for the objspace library, but in no header.
void rb_objspace_reachable_objects_from(VALUE object, void (*each)(VALUE, void *), void *data);
void rb_objspace_reachable_objects_from_root(void (*each)(const char *, VALUE, void *), void *data);

void vm_each_reference(VALUE object, void (*each)(VALUE referent, void *data), void *data)
{
    rb_objspace_reachable_objects_from(object, each, data);
}

struct listing {
    void (*each)(enum vm_root root, VALUE object, void *data);
    void *data;
    const char *category;
    enum vm_root root;
};

// From Ruby 3.4, the finalizers are not listed at all.
static enum vm_root root_of(const char *category)
{
    if (strcmp(category, "machine_context") == 0) return VM_ROOT_MACHINE_STACK;
    if (strcmp(category, "global_tbl") == 0) return VM_ROOT_GLOBAL;
    if (strcmp(category, "end_proc") == 0) return VM_ROOT_AT_EXIT;
    return strcmp(category, "finalizers") == 0 ? VM_ROOT_FINALIZER : VM_ROOT_OTHER;
}

static void on_root(const char *category, VALUE object, void *data)
{
    struct listing *listing = data;
    if (category && category != listing->category) listing->root = root_of(category);
    listing->category = category;
    listing->each(listing->root, object, listing->data);
}

void vm_each_root(void (*each)(enum vm_root root, VALUE object, void *data), void *data)
{
    rb_objspace_reachable_objects_from_root(on_root, &(struct listing){each, data});
}

#else

void vm_each_reference(VALUE object, void (*each)(VALUE referent, void *data), void *data)
{
}

void vm_each_root(void (*each)(enum vm_root root, VALUE object, void *data), void *data)
{
}

#endif

struct method_search {
    VALUE module;
    void (*each)(VALUE code, void *data);
    void *data;
    VALUE entry, code;
    bool is_own;
};

static void on_part_of_entry(VALUE referent, void *data)
{
    struct method_search *search = data;
    search->is_own |= referent == search->module;
    if (vm_is_handle(referent) && !vm_handles_are_alike(referent, search->entry))
        search->code = referent;
}

// A class also caches the entries of methods that it inherits, and of those that it lacks, about
// which MRI crashes when asked. So an entry is judged by what it refers to.
static void on_entry(VALUE entry, void *data)
{
    const struct method_search *wanted = data;
    if (!vm_is_handle(entry)) return;
    struct method_search search = {.module = wanted->module, .entry = entry};
    vm_each_reference(entry, on_part_of_entry, &search);
    if (search.is_own && search.code) wanted->each(search.code, wanted->data);
}

void vm_each_own_method(VALUE module, void (*each)(VALUE code, void *data), void *data)
{
    vm_each_reference(module, on_entry, &(struct method_search){module, each, data});
}
