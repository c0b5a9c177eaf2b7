#include "thread_dump/thread_dump.h"

#include <sys/mman.h>

#include "os/fault_guard.h"
#include "storage/scope_times.h"
#include "symbolize/label_sets.h"
#include "vm/other_threads/thread_layout.h"

enum { MOST_SCOPE_RECORDS = 256, MOST_SCOPES = 4096, ATTEMPTS = 4 };

#define TOO_MANY_THREADS "there are more threads than an answer has room for"

struct writing {
    struct thread_dump *dump;
    size_t index;
    int records_left; // for its scopes
};

struct thread_dump *thread_dump_new(void)
{
    void *dump = mmap(NULL, sizeof(struct thread_dump), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return dump == MAP_FAILED ? NULL : dump;
}

void thread_dump_free(struct thread_dump *dump)
{
    munmap(dump, sizeof *dump);
}

struct dumped_thread *thread_dump_add(struct thread_dump *dump, const struct thread *record,
                                      VALUE value, os_tid tid)
{
    if (dump->count == MOST_THREADS) {
        dump_text_note(&dump->text, TAG_CAVEAT, TOO_MANY_THREADS);
        return NULL;
    }
    struct dumped_thread *thread = &dump->threads[dump->count++];
    *thread = (struct dumped_thread){.record = record,
                                     .value = value,
                                     .tid = tid,
                                     .cpu = tid ? clock_cpu(tid) : 0,
                                     .sleeps = tid == 0 || os_thread_sleeps(tid),
                                     .name = Qnil};
    return thread;
}

const void *thread_dump_gvl_holder(void)
{
    if (!VM_WALKS_OTHER_THREADS) return vm_layout_gvl_holder();

    const struct thread *record = NULL;
    while ((record = threads_next(record)) && LOAD(record->gvl) != GVL_HELD) continue;
    return record;
}

static void copy_thread(void *argument)
{
    const struct writing *writing = argument;
    struct dumped_thread *thread = &writing->dump->threads[writing->index];
    if (vm_copy_thread(&thread->copy, thread->value))
        writing->dump->data[writing->index] = vm_thread_data(&thread->copy);
}

static void find_waiters(void *argument)
{
    struct thread_dump *dump = argument;
    vm_layout_find_gvl_waiters(dump->data, dump->count, dump->waiting);
}

void thread_dump_find_states(struct thread_dump *dump)
{
    const void *holder = thread_dump_gvl_holder();
    bool all_read = true;
    for (size_t index = 0; index < dump->count; index++) {
        struct dumped_thread *thread = &dump->threads[index];
        all_read &= dump_attempt(dump->has_gvl, copy_thread, &(struct writing){dump, index});
        thread->holds_gvl =
            dump->has_gvl ? thread->value == rb_thread_current()
                          : holder && (holder == thread->record || holder == dump->data[index]);
        if (thread->record) dump->waiting[index] |= LOAD(thread->record->gvl) == GVL_WANTED;
    }
    dump_attempt(dump->has_gvl, find_waiters, dump);
    if (!all_read)
        dump_text_note(&dump->text, TAG_CAVEAT,
                       "GC is compacting the heap, so some threads could not be read");
}

static const char *state_of(const struct thread_dump *dump, size_t index)
{
    const struct dumped_thread *thread = &dump->threads[index];
    if (thread->fiber) return "blocked";
    if (thread->holds_gvl) return rb_during_gc() ? "gc" : "running";
    if (dump->waiting[index]) return "gvl_wait";
    return thread->sleeps ? "blocked" : "running";
}

// The record may have gone to another thread since it was listed.
static const struct thread *record_of(const struct dumped_thread *thread)
{
    const struct thread *record = thread->record;
    return record && LOAD(record->tid) && record->value == thread->value ? record : NULL;
}

static void write_heading(void *argument)
{
    const struct writing *writing = argument;
    struct thread_dump *dump = writing->dump;
    struct dump_text *text = &dump->text;
    const struct dumped_thread *thread = &dump->threads[writing->index];
    VALUE name =
        dump->has_gvl ? thread->name : RARRAY_AREF(thread->record->identity, IDENTITY_NAME);

    dump_text_begin(text, TAG_THREAD);
    dump_text_add_number(text, (uint64_t)thread->tid);
    if (!RB_TYPE_P(name, T_STRING) && thread->value == vm_main_thread())
        dump_text_add(text, "main");
    else
        dump_add_value(text, dump->has_gvl, name, LONGEST_LABEL_VALUE);
    dump_text_add(text, state_of(dump, writing->index));
    dump_text_add_number(text, thread->cpu);
    dump_text_finish(text, 0);
    if (thread->holds_gvl) dump_text_note(text, TAG_HOLDER, "");
}

// NULL at the end of a chain, and for what GC has made of a scope since.
static const struct scope *checked_scope(VALUE scope)
{
    bool is_scope =
        RB_TYPE_P(scope, T_DATA) && RTYPEDDATA_P(scope) && RTYPEDDATA_TYPE(scope) == &scope_type;
    return is_scope ? scope_at(scope) : NULL;
}

static void write_labels(struct writing *writing, const struct scope *scope)
{
    struct dump_text *text = &writing->dump->text;
    long count = scope ? scope_label_count(scope) : 0;
    for (long index = 0; index < count && writing->records_left > 0; index++) {
        VALUE key, value;
        scope_label_at(scope, index, &key, &value);
        dump_text_begin(text, scope->kind == SCOPE_EVENT ? TAG_EVENT : TAG_LABEL);
        dump_add_value(text, writing->dump->has_gvl, key, LONGEST_LABEL_KEY);
        dump_add_value(text, writing->dump->has_gvl, value, LONGEST_LABEL_VALUE);
        dump_text_finish(text, 2);
        writing->records_left--;
    }
}

static void write_work(struct writing *writing, const struct scope *scope)
{
    uint64_t began = scope->names_work ? scope_times_opening(scope) : 0;
    if (began == 0 || writing->records_left-- <= 0) return;

    dump_text_begin(&writing->dump->text, TAG_WORK);
    dump_text_add_number(&writing->dump->text, beyond(clock_now(), began));
    dump_text_finish(&writing->dump->text, 3);
}

static VALUE chain_of(const struct writing *writing)
{
    const struct dumped_thread *thread = &writing->dump->threads[writing->index];
    if (thread->fiber) return thread->chain;
    return record_of(thread) ? *(const volatile VALUE *)&thread->record->fiber.scope : Qnil;
}

// What the program says outranks what its tracer says, as in a profile.
static void write_scopes(void *argument)
{
    struct writing *writing = argument;
    const struct scope *scope = checked_scope(chain_of(writing)), *span = NULL;
    writing->records_left = MOST_SCOPE_RECORDS;
    for (int steps = 0; scope && steps < MOST_SCOPES; steps++) {
        if (!scope->closed_at) {
            if (scope->kind == SCOPE_SPAN && !span) span = scope;
            write_work(writing, scope);
            write_labels(writing, scope);
        }
        scope = checked_scope(scope->parent);
    }
    if (span) write_labels(writing, checked_scope(span->span.root));
}

// The record keeps its chain alive, so what was read is true if the chain is still the same.
static void write_steady_scopes(struct writing *writing)
{
    struct dump_text *text = &writing->dump->text;
    size_t start = text->length;
    for (int attempts = 0; attempts < ATTEMPTS; attempts++) {
        VALUE chain = chain_of(writing);
        if (dump_attempt(writing->dump->has_gvl, write_scopes, writing) &&
            chain == chain_of(writing))
            return;
        text->length = start;
    }
    dump_text_note(text, TAG_NOTE, "its labels could not be read");
}

// With the GVL, a thread of ours holds it only to ask.
static bool is_left_out(const struct thread_dump *dump, const struct dumped_thread *thread)
{
    const struct thread *record = record_of(thread);
    if (dump->has_gvl) return record && record->timer.ignored;
    return !record || (record->timer.ignored && !thread->holds_gvl);
}

bool thread_dump_write(struct thread_dump *dump, size_t index)
{
    struct dump_text *text = &dump->text;
    const struct dumped_thread *thread = &dump->threads[index];
    if (!dump->data[index] || is_left_out(dump, thread)) return true;
    if (!dump_text_has_room(text, MOST_FRAMES + MOST_SCOPE_RECORDS + 8)) {
        dump_text_note(text, TAG_CAVEAT, TOO_MANY_THREADS);
        return false;
    }

    struct writing writing = {dump, index};
    size_t start = text->length;
    if (!dump_attempt(dump->has_gvl, write_heading, &writing)) {
        dump_text_note(text, TAG_CAVEAT, "a thread could not be read");
        return true;
    }
    write_steady_scopes(&writing);
    size_t frames_start = text->length;
    if (thread->fiber)
        dump_backtrace(text, thread->fiber);
    else
        dump_frames(text, dump->has_gvl, thread->value, &thread->copy);

    // Before Ruby 3.3, a thread that was killed keeps its record for a while.
    bool has_ended = !VM_REPORTS_EVERY_THREAD_END && text->length == frames_start;
    if (!dump->has_gvl && (has_ended || !record_of(thread))) text->length = start;
    return true;
}
