#include "vm/gc.h"

#include <errno.h>

#include "vm/vm.h"

#include <ruby/debug.h>

static VALUE state_symbol, sweeping_symbol;
static void (*gc_hook)(enum gc_phase phase);
static volatile size_t last_seen_count;

static VALUE pages_symbol;
static uint64_t page_size;

// The first question about a statistic allocates.
static void find_page_size(void)
{
    ID constants = rb_intern("INTERNAL_CONSTANTS");
    if (!rb_const_defined(rb_mGC, constants)) return;

    VALUE all = rb_hash_new();
    rb_gc_stat(all);
    pages_symbol = ID2SYM(rb_intern("heap_allocated_pages"));
    VALUE size =
        rb_hash_lookup(rb_const_get(rb_mGC, constants), ID2SYM(rb_intern("HEAP_PAGE_SIZE")));
    if (FIXNUM_P(size) && RTEST(rb_hash_lookup(all, pages_symbol))) page_size = NUM2ULL(size);
}

uint64_t vm_gc_heap_bytes(void)
{
    return page_size ? rb_gc_stat(pages_symbol) * page_size : 0;
}

void vm_gc_init(void)
{
    find_page_size();
    state_symbol = ID2SYM(rb_intern("state"));
    sweeping_symbol = ID2SYM(rb_intern("sweeping"));
    rb_gc_latest_gc_info(state_symbol);
}

// The state is "none" while a collection gets ready, which counts as marking.
static enum gc_phase phase_of_pause(void)
{
    return rb_gc_latest_gc_info(state_symbol) == sweeping_symbol ? GC_SWEEPING : GC_MARKING;
}

enum gc_phase vm_gc_phase(void)
{
    return rb_during_gc() ? phase_of_pause() : GC_IDLE;
}

static bool is_marking(void)
{
    return rb_gc_latest_gc_info(state_symbol) == ID2SYM(rb_intern("marking"));
}

size_t vm_gc_full_count(bool finished)
{
    return rb_gc_stat(ID2SYM(rb_intern("major_gc_count"))) - (finished && is_marking());
}

size_t vm_gc_epoch(void)
{
    return 2 * rb_gc_count() - is_marking();
}

__attribute__((noinline)) void vm_gc_wipe_stack(void)
{
    volatile uintptr_t words[2048];
    for (size_t index = 0; index < sizeof words / sizeof *words; index++) words[index] = 0;
}

void vm_gc_collect(void)
{
    vm_gc_wipe_stack();
    rb_funcall(rb_mGC, rb_intern("start"), 0);
}

// The last check leaves nothing for the one that Ruby makes on return.
static VALUE work_and_check(VALUE work)
{
    ((void (*)(void))work)();
    rb_thread_check_ints();
    return Qnil;
}

// Thread#raise waits for finalizers. A shortage is our own failure, and not for the program.
static VALUE raise_later(VALUE unused, VALUE error)
{
    if (rb_obj_is_kind_of(error, rb_eNoMemError) || rb_obj_is_kind_of(error, rb_eSysStackError))
        return Qnil;
    return rb_funcall(rb_thread_current(), rb_intern("raise"), 1, error);
}

void vm_gc_finalize(void (*work)(void))
{
    rb_rescue2(work_and_check, (VALUE)work, raise_later, Qnil, rb_eException, (VALUE)0);
}

static VALUE verbose_before; // true, false or nil
static bool muted;

void vm_gc_mute_finalizer(void)
{
    if (!muted) verbose_before = ruby_verbose;
    muted = true;
    ruby_verbose = Qnil;
}

bool vm_gc_unmute_finalizer(void)
{
    if (!muted) return false;
    muted = false;
    ruby_verbose = verbose_before;
    return true;
}

static void on_gc_event(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE owner)
{
    int saved_errno = errno;
    last_seen_count = rb_gc_count();
    if (event == RUBY_INTERNAL_EVENT_GC_ENTER)
        gc_hook(phase_of_pause());
    else if (event == RUBY_INTERNAL_EVENT_GC_START)
        gc_hook(GC_MARKING);
    else
        gc_hook(event == RUBY_INTERNAL_EVENT_GC_END_MARK ? GC_SWEEPING : GC_IDLE);
    errno = saved_errno;
}

void vm_watch_gc(void (*hook)(enum gc_phase phase))
{
    if (hook == gc_hook && !vm_gc_hook_was_lost()) return;

    if (gc_hook) rb_remove_event_hook(on_gc_event);
    gc_hook = hook;
    last_seen_count = rb_gc_count();
    if (!hook) return;
    rb_add_event_hook(on_gc_event,
                      RUBY_INTERNAL_EVENT_GC_ENTER | RUBY_INTERNAL_EVENT_GC_START |
                          RUBY_INTERNAL_EVENT_GC_END_MARK | RUBY_INTERNAL_EVENT_GC_EXIT,
                      Qnil);
}

// The count goes up just before the hook hears of a collection, hence the margin.
bool vm_gc_hook_was_lost(void)
{
    return gc_hook && rb_gc_count() > last_seen_count + 1;
}
