// What threads share in os/, all at once. This one also runs under ThreadSanitizer.
#include <pthread.h>
#include <stdatomic.h>

#include "check.h"
#include "native/modules.h"
#include "native/symbols.h"
#include "os/clock.h"
#include "os/pages.h"
#include "os/tick_signal.h"
#include "os/ticks.h"
#include "storage/lock.h"

enum { THREADS = 4, GENERATIONS = 3, TICKS_EACH = 20 };

struct handover handover = {ATOMIC_FLAG_INIT};
static struct vec shared;
static atomic_uint appended;
static SIGNAL_SAFE_TLS volatile int own_ticks;

static void append(void)
{
    uint32_t next = shared.count;
    CHECK(vec_append(&shared, &next, 1));
    appended++;
}

// As the sampler's handler does, it grows a table if it gets the lock.
static void on_tick(ucontext_t *interrupt)
{
    (void)interrupt;
    own_ticks++;
    if (!sampler_try_lock()) return;
    append();
    sampler_unlock();
}

__attribute__((unused)) static void name_own_code(void)
{
    struct table places;
    struct profile profile;
    table_init(&places, sizeof(uint64_t), sizeof(struct named_place), heap_allocator);
    profile_init(&profile);
    sampler_lock();
    uint64_t place = modules_locate((uintptr_t)name_own_code);
    sampler_unlock();
    CHECK(table_intern(&places, &place));
    symbols_name(&places, &profile);

    const struct named_place *named = table_at(&places, 1);
    const struct frame *frame = table_at(&profile.frames, (uint32_t)named->frame);
    const struct function *function = table_at(&profile.functions, frame->function);
    CHECK(function->name == profile_cstring(&profile, "name_own_code"));
    profile_free(&profile);
    table_free(&places);
}

// It ends with its ticker running, as a killed Ruby thread does.
static void *work(void *ticker)
{
    sampler_lock();
    CHECK(ticker_set(ticker, os_thread_id(), TICKS_PORTABLE, 200 * MICROSECOND));
    sampler_unlock();
#ifdef HAVE_LIBDW
    name_own_code();
#endif
    while (own_ticks < TICKS_EACH) {
        ticker_pause(ticker);
        sampler_lock();
        append();
        sampler_unlock();
        ticker_resume(ticker);
        for (uint64_t end = clock_now() + 100 * MICROSECOND; clock_now() < end;) continue;
    }
    return NULL;
}

int main(void)
{
    vec_init(&shared, sizeof(uint32_t), pages_allocator);
    modules_init();
    tick_signal_install(on_tick);
    for (int generation = 0; generation < GENERATIONS; generation++) {
        pthread_t threads[THREADS];
        struct ticker tickers[THREADS] = {0};
        for (int index = 0; index < THREADS; index++)
            CHECK(pthread_create(&threads[index], NULL, work, &tickers[index]) == 0);
        for (int index = 0; index < THREADS; index++) {
            pthread_join(threads[index], NULL);
            sampler_lock();
            ticker_close(&tickers[index]);
            sampler_unlock();
        }
    }
    CHECK(shared.count == appended && shared.count > 0);
    for (uint32_t index = 0; index < shared.count; index++)
        CHECK(*(uint32_t *)vec_at(&shared, index) == index);
    return 0;
}
