#include "storage/recordings.h"

#include "os/clock.h"
#include "os/pages.h"

enum { LEAST_WASTE = 1 << 20, LEAST_CLOSED_SCOPES = 1024, STORE_BYTES_PER_SCOPE = 1024 };

struct recordings recordings;

static size_t used_when_tidy;
static size_t closed_scopes;

void recordings_init(void)
{
    store_init(&recordings.store, pages_allocator);
    recordings.generation = 1;
}

struct recording *recordings_next(const struct recording *previous)
{
    if (!previous) return recordings.everywhere ? recordings.everywhere : recordings.following;
    return previous->next || previous->options.follow ? previous->next : recordings.following;
}

void recordings_mark(void)
{
    store_mark(&recordings.store);
    for (struct recording *each = NULL; (each = recordings_next(each));) rb_gc_mark(each->self);
}

static struct recording **link_to(const struct recording *member, const struct recording *target)
{
    struct recording **link =
        member->options.follow ? &recordings.following : &recordings.everywhere;
    while (*link != target) link = &(*link)->next;
    return link;
}

static uint64_t finer(uint64_t so_far, uint64_t interval)
{
    return so_far ? least(so_far, interval) : interval;
}

// Where two recordings force different ways of sampling, the earlier one has its way.
static void gather_demands(void)
{
    struct demands demands = {.allocation_gap = UINT64_MAX};
    for (struct recording *each = NULL; (each = recordings_next(each));) {
        const struct options *options = &each->options;
        if (!options->follow) demands.interval = finer(demands.interval, options->interval);
        demands.finest_interval = finer(demands.finest_interval, options->interval);
        if (options->allocation_gap)
            demands.allocation_gap = least(demands.allocation_gap, options->allocation_gap);
        if (demands.ticks == TICKS_AUTO) demands.ticks = options->ticks;
        if (demands.capture == CAPTURE_AUTO) demands.capture = options->capture;
        if (options->native > demands.native) demands.native = options->native;
        demands.timeline |= options->timeline;
        demands.allocations |= options->allocation_gap != 0;
        demands.adapts |= options->allocation_gap == ADAPTIVE_GAP;
        demands.heap |= options->heap;
    }
    recordings.demands = demands;
    STORE(recordings.active, recordings_next(NULL) != NULL);
}

void recordings_add(struct recording *recording, uint64_t now)
{
    book_init(&recording->book, pages_allocator, now);
    recording->next = NULL;
    recording->running = true;
    *link_to(recording, NULL) = recording;
    gather_demands();
}

static void replace_store(const struct store *store)
{
    recordings.store = *store;
    recordings.generation++;
    used_when_tidy = store->used;
    closed_scopes = 0;
}

static void empty_store(void)
{
    store_free(&recordings.store);
    replace_store(&recordings.store);
}

void recordings_remove(struct recording *recording)
{
    *link_to(recording, recording) = recording->next;
    recording->running = false;
    book_free(&recording->book);
    gather_demands();
    if (!LOAD(recordings.active)) empty_store();
}

struct recording *recordings_audience(VALUE chain)
{
    struct recording *audience = NULL;
    for (struct recording *each = recordings.everywhere; each; each = each->next) {
        each->next_audience = audience;
        audience = each;
    }
    if (!recordings.following) return audience;

    FOR_OPEN_SCOPES (self, chain) {
        const struct scope *scope = scope_at(self);
        if (scope->kind != SCOPE_FOLLOW || !scope->recording) continue;
        scope->recording->next_audience = audience;
        audience = scope->recording;
    }
    return audience;
}

void recordings_report(enum trouble trouble)
{
    for (struct recording *each = NULL; (each = recordings_next(each));)
        each->book.troubles |= trouble;
}

static bool copy_out(const struct recording *recording, struct book *book, struct store *store)
{
    struct store_copy copy;
    store_init(store, heap_allocator);
    book_init(book, heap_allocator, 0);
    store_copy_init(&copy, &recordings.store, store);
    bool copied = book_copy(book, &recording->book, &copy);
    store_copy_free(&copy);
    return copied;
}

bool recordings_hand_over(struct recording *recording, bool keep, uint64_t now, struct book *book,
                          struct store *store)
{
    bool alone = recordings_next(NULL) == recording && !recordings_next(recording);
    if (keep || !alone || recording->book.objects.count > 0) {
        if (!copy_out(recording, book, store)) return false;
        if (!keep) book_turn_page(&recording->book, now);
        return true;
    }
    struct store empty;
    store_init(&empty, pages_allocator);
    *book = recording->book;
    *store = recordings.store;
    replace_store(&empty);
    book_init(&recording->book, pages_allocator, now);
    return true;
}

void recordings_clear(uint64_t now)
{
    for (struct recording *each = NULL; (each = recordings_next(each));) {
        book_free(&each->book);
        book_init(&each->book, pages_allocator, now);
    }
    empty_store();
    gather_demands();
}

static bool copy_books(struct vec *books, struct store *store)
{
    struct store_copy copy;
    bool copied = true;
    store_copy_init(&copy, &recordings.store, store);
    for (struct recording *each = NULL; copied && (each = recordings_next(each));) {
        struct book *book = vec_append(books, NULL, 1);
        if (book) book_init(book, pages_allocator, 0);
        copied = book && book_copy(book, &each->book, &copy) &&
                 book_copy_objects(book, &each->book, &copy);
    }
    store_copy_free(&copy);
    return copied;
}

// All or nothing: when memory runs out, everything stays as it was.
void recordings_rebuild(void)
{
    struct store store;
    struct vec books;
    store_init(&store, pages_allocator);
    vec_init(&books, sizeof(struct book), heap_allocator);
    bool copied = copy_books(&books, &store);

    struct recording *each = NULL;
    for (uint32_t index = 0; index < books.count; index++) {
        each = recordings_next(each);
        book_free(copied ? &each->book : vec_at(&books, index));
        if (copied) each->book = *(struct book *)vec_at(&books, index);
    }
    vec_free(&books);
    store_free(copied ? &recordings.store : &store);
    if (copied) replace_store(&store);
}

void recordings_tidy(void)
{
    if (recordings.store.used >= 2 * used_when_tidy + LEAST_WASTE) recordings_rebuild();
}

// A rebuild takes time in proportion to the store, so a larger one waits for more scopes.
bool recordings_scope_closed(void)
{
    size_t due = LEAST_CLOSED_SCOPES + used_when_tidy / STORE_BYTES_PER_SCOPE;
    for (struct recording *each = NULL; (each = recordings_next(each));)
        due = least(due, each->options.max_memory / STORE_BYTES_PER_SCOPE);
    return ++closed_scopes >= due;
}

bool recording_covers(const struct recording *recording, VALUE chain)
{
    if (!recording->options.follow) return true;
    FOR_OPEN_SCOPES (scope, chain)
        if (scope == recording->scope) return true;
    return false;
}
