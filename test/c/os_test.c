// The parts of os/ that are plain functions of their input.
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "native/demangle.h"
#include "native/symbol_index.h"
#include "os/clock.h"
#include "os/jit_region.h"
#include "os/linux/linux_host.h"
#include "os/pages.h"

static void test_pages_keep_their_contents_through_every_size(void)
{
    enum { BLOCKS = 32 };
    unsigned char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    for (int round = 0; round < 3000; round++) {
        uint32_t index = random_below(BLOCKS);
        size_t size = random_below(8) ? 1 + random_below(1U << random_below(19)) : 0;
        blocks[index] = pages_allocator(blocks[index], sizes[index], size);
        CHECK((blocks[index] != NULL) == (size > 0));
        for (size_t at = 0; at < least(size, sizes[index]); at++) CHECK(blocks[index][at] == index);
        if (size) memset(blocks[index], (int)index, size);
        sizes[index] = size;
    }
}

static void test_a_refused_growth_leaves_the_block(void)
{
    const size_t sizes[] = {100, 1 << 20};
    for (size_t index = 0; index < 2; index++) {
        char *block = pages_allocator(NULL, 0, sizes[index]);
        block[sizes[index] - 1] = 'x';
        CHECK(pages_allocator(block, sizes[index], (size_t)1 << 60) == NULL);
        CHECK(block[sizes[index] - 1] == 'x');
        pages_allocator(block, sizes[index], 0);
    }
}

static struct region region_in(const char *maps)
{
    struct jit_search search = {.vm_code = 0x70000000};
    char *text = strdup(maps);
    for (char *rest = text; rest;) linux_add_mapping(&search, strsep(&rest, "\n"));
    free(text);
    return jit_search_end(&search);
}

static void test_the_jits_region_is_the_nearest_anonymous_code(void)
{
    struct region region = region_in("10000000-10200000 r-xp 00000000 00:00 0\n"
                                     "60000000-60001000 r-xp 00000000 00:00 0\n"
                                     "60001000-63000000 ---p 00000000 00:00 0\n"
                                     "6f000000-71000000 r-xp 00000000 08:01 7 /lib/libruby.so\n");
    CHECK(region.start == 0x60000000 && region.end == 0x63000000);
    CHECK(region_in("nonsense\n-\n1-\n60000000-60001000 r-xp 0 00:00 0").end == 0);
}

static void test_a_real_reservation_is_found(void)
{
    enum { SIZE = 3 << 20, CODE = 1 << 16 };
    char *block =
        mmap(NULL, SIZE + 2 * CODE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *start = block + CODE;
    CHECK(mprotect(start, SIZE, PROT_NONE) == 0 &&
          mprotect(start, CODE, PROT_READ | PROT_EXEC) == 0);
    struct region region = jit_region_find((uintptr_t)start);
    CHECK(region.start == (uintptr_t)start && region.end == region.start + SIZE);
    munmap(block, SIZE + 2 * CODE);
}

static bool is_named(const struct symbol_index *index, uint64_t address, const char *name)
{
    const struct symbol *symbol = symbol_index_find(index, address);
    return symbol ? name && strcmp(symbol_name(index, symbol), name) == 0 : !name;
}

static void test_symbols_end_where_they_say_and_the_plainest_alias_wins(void)
{
    struct symbol_index index;
    symbol_index_init(&index);
    CHECK(is_named(&index, 100, NULL));
    symbol_index_add(&index, 200, 10, "write@GLIBC", 5);
    symbol_index_add(&index, 100, 10, "read", 4);
    symbol_index_add(&index, 100, 10, "__libc_read", 11);
    symbol_index_sort(&index);
    CHECK(is_named(&index, 99, NULL) && is_named(&index, 110, NULL));
    CHECK(is_named(&index, 100, "read") && is_named(&index, 209, "write"));
    symbol_index_free(&index);
}

static bool demangles(const char *name, const char *expected)
{
    char *plain = demangle(name);
    bool same = plain ? expected && strcmp(plain, expected) == 0 : !expected;
    free(plain);
    return same;
}

static void test_demangling(void)
{
    CHECK(demangles("total", NULL) && demangles("_Z999", NULL));
    if (!dlopen("libstdc++.so.6", RTLD_LAZY)) return;
    demangle_prepare();
    CHECK(demangles("_ZN4shop5totalEi", "shop::total(int)"));
    CHECK(demangles("_ZN4shop13Cart$LT$T$GT$17h0123456789abcdefE", "shop::Cart<T>"));
}

static void test_clocks(void)
{
    CHECK(os_thread_id() == getpid() && os_main_thread_id() == getpid());
    CHECK(os_resident().all > os_resident().files);
    CHECK(clock_cpu(os_thread_id()) > 0 && !os_thread_sleeps(os_thread_id()));
    CHECK(clock_cpu(getppid()) == 0); // no thread of ours
}

int main(void)
{
    test_pages_keep_their_contents_through_every_size();
    test_a_refused_growth_leaves_the_block();
    test_the_jits_region_is_the_nearest_anonymous_code();
    test_a_real_reservation_is_found();
    test_symbols_end_where_they_say_and_the_plainest_alias_wins();
    test_demangling();
    test_clocks();
    return 0;
}
