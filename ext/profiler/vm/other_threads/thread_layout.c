#include "vm/other_threads/thread_layout.h"

#include <pthread.h>
#include <signal.h>

#include "core/numbers.h"
#include "os/fault_guard.h"

#ifdef HAVE_RUBY_CURRENT_EC
extern _Thread_local void *ruby_current_ec; // exported up to Ruby 3.2, but in no header
#define CURRENT_CONTEXT ruby_current_ec
#else
static _Thread_local void *no_context;
#define CURRENT_CONTEXT no_context
#endif

enum { MOST_WORDS = 128, NOT_FOUND = -1 };

// MRI's lists are rings of these, which lie inside the structs that they link.
struct link {
    const struct link *next, *previous;
};

typedef const void *const volatile word;

static word *ractor;
static size_t ractor_words, thread_words;
static int context_in_thread = NOT_FOUND, holder_in_ractor = NOT_FOUND;

static size_t words_of(VALUE object)
{
    size_t bytes = RTYPEDDATA_TYPE(object)->function.dsize(RTYPEDDATA_DATA(object));
    return least(bytes / sizeof(word), MOST_WORDS);
}

static int find_context(word *self)
{
    for (int index = 0; CURRENT_CONTEXT && index < (int)thread_words; index++)
        if (self[index] == CURRENT_CONTEXT) return index;
    return NOT_FOUND;
}

// The first word that names the caller, other than an end of the ring of living threads.
static int find_holder(const struct link *self)
{
    for (int index = 1; index < (int)ractor_words; index++) {
        bool is_link = self->previous == (const void *)&ractor[index] ||
                       self->next == (const void *)&ractor[index - 1];
        if (ractor[index] == self && !is_link) return index;
    }
    return NOT_FOUND;
}

void vm_layout_learn(void)
{
    if (VM_WALKS_OTHER_THREADS || ractor) return;

    VALUE own_ractor = rb_funcall(rb_path2class("Ractor"), rb_intern("current"), 0);
    VALUE thread = rb_thread_current();
    ractor = RTYPEDDATA_DATA(own_ractor);
    ractor_words = words_of(own_ractor);
    thread_words = words_of(thread);
    context_in_thread = find_context(RTYPEDDATA_DATA(thread));
    holder_in_ractor = find_holder(RTYPEDDATA_DATA(thread));
}

const void *vm_layout_gvl_holder(void)
{
    return holder_in_ractor == NOT_FOUND ? NULL : ractor[holder_in_ractor];
}

// The thread whose struct has the link inside it, or `count`. The link at its start is another's.
static size_t owner_of(const struct link *link, const void *const *threads, size_t count)
{
    size_t index = 0, room = (thread_words - 2) * sizeof(word);
    while (index < count &&
           !(threads[index] && (uintptr_t)link - (uintptr_t)threads[index] - 1 < room))
        index++;
    return index;
}

// The queue is the one ring that starts in the Ractor and runs through the middle of threads. It
// is followed both ways, to get round a thread that is not among those given.
void vm_layout_find_gvl_waiters(const void *const *threads, size_t count, bool *waiting)
{
    for (size_t start = 0; start + 1 < ractor_words; start++) {
        for (int backward = 0; backward < 2; backward++) {
            const struct link *link = (const struct link *)&ractor[start];
            for (size_t steps = 0; steps < count; steps++) {
                const struct link *next = backward ? link->previous : link->next;
                size_t owner = owner_of(next, threads, count);
                if (owner == count || (backward ? next->next : next->previous) != link) break;
                waiting[owner] = true;
                link = next;
            }
        }
    }
}

struct stand_in {
    word *thread;
    void (*work)(void *);
    void *argument;
};

static void work_as(void *argument)
{
    const struct stand_in *stand_in = argument;
    CURRENT_CONTEXT = (void *)stand_in->thread[context_in_thread];
    stand_in->work(stand_in->argument);
}

// No signal handler may find one of Ruby's threads with another's context.
bool vm_layout_run_as(const void *thread, void (*work)(void *), void *argument)
{
    if (context_in_thread == NOT_FOUND) return false;

    sigset_t others, before;
    sigfillset(&others);
    sigdelset(&others, SIGSEGV);
    sigdelset(&others, SIGBUS);
    pthread_sigmask(SIG_BLOCK, ruby_native_thread_p() ? &others : NULL, &before);
    void *own = CURRENT_CONTEXT;
    bool done = fault_guard_run(work_as, &(struct stand_in){thread, work, argument});
    CURRENT_CONTEXT = own;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return done;
}
