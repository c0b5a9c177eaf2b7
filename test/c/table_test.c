#include <string.h>

#include "check.h"
#include "core/blobs.h"
#include "core/utf8.h"

enum { KEYS = 5000 };

struct item {
    uint64_t key[2];
    uint64_t hits;
};

// Fails one allocation in four.
static void *flaky_allocator(void *block, size_t old_size, size_t new_size)
{
    return new_size > 0 && random_below(4) == 0 ? NULL : heap_allocator(block, old_size, new_size);
}

// Against a plain array. The keys differ only in their high bits, which a weak hash would lose.
static void table_agrees_with_an_array(allocator allocate)
{
    uint32_t ids[KEYS] = {0}, hits[KEYS] = {0}, count = 0;
    struct table table;
    table_init(&table, sizeof(uint64_t[2]), sizeof(struct item), allocate);
    for (int round = 0; round < 4 * KEYS; round++) {
        uint32_t index = random_below(KEYS);
        uint64_t key[] = {(uint64_t)(index % 70) << 56, (uint64_t)(index / 70) << 56};
        CHECK(table_find(&table, key) == ids[index]);

        uint32_t id = table_intern(&table, key);
        if (id == 0) {
            CHECK(allocate == flaky_allocator && ids[index] == 0);
            continue;
        }
        if (ids[index] == 0) ids[index] = ++count;
        CHECK(id == ids[index] && table_count(&table) == count);
        CHECK(((struct item *)table_at(&table, id))->hits++ == hits[index]++);
    }
    table_free(&table);
    CHECK(table_count(&table) == 0 && table_bytes(&table) == 0);
}

// One-word keys are first looked for at the id that they spell, where another key may be.
static void ids_are_found_in_any_order(void)
{
    const uint64_t keys[] = {1, 3, 2, 4, UINT64_C(4) << 32, 0, UINT64_MAX, 8};
    struct table table;
    table_init(&table, sizeof *keys, sizeof *keys, heap_allocator);
    for (uint32_t index = 0; index < sizeof keys / sizeof *keys; index++) {
        CHECK(table_find(&table, &keys[index]) == 0);
        CHECK(table_intern(&table, &keys[index]) == index + 1);
    }
    for (uint32_t index = 0; index < sizeof keys / sizeof *keys; index++)
        CHECK(table_find(&table, &keys[index]) == index + 1);
    table_free(&table);
}

// Against a plain table, on paths that share their beginnings.
static void trie_agrees_with_a_table(allocator allocate)
{
    struct table trie, plain;
    table_init_trie(&trie, sizeof(uint32_t[2]), allocate);
    table_init(&plain, sizeof(uint32_t[2]), sizeof(uint32_t[2]), heap_allocator);
    for (int round = 0; round < KEYS; round++) {
        uint32_t node[] = {0, random_below(3)};
        for (uint32_t left = random_below(20); left > 0; left--) {
            CHECK(table_find(&trie, node) == table_find(&plain, node));
            uint32_t id = table_intern(&trie, node);
            CHECK(id ? id == table_intern(&plain, node) : allocate == flaky_allocator);
            node[0] = id;
            node[1] = random_below(3);
        }
    }
    CHECK(table_count(&trie) == table_count(&plain) && trie.hashed < plain.hashed / 2);
    table_free(&trie);
    table_free(&plain);
}

static void vec_keeps_its_items_when_it_cannot_grow(void)
{
    struct vec vec;
    vec_init(&vec, sizeof(uint32_t), flaky_allocator);
    while (vec.count < KEYS) vec_append(&vec, &(uint32_t){vec.count}, 1);
    CHECK(!vec_append(&vec, NULL, SIZE_MAX) && !vec_reserve(&vec, SIZE_MAX));
    for (uint32_t index = 0; index < KEYS; index++)
        CHECK(*(uint32_t *)vec_at(&vec, index) == index);
    vec_free(&vec);
}

// Every string of up to 10 bytes that are 0 or 1, so that many differ only in length.
static void blobs_tell_similar_strings_apart(void)
{
    struct blobs blobs;
    blobs_init(&blobs);
    for (int round = 0; round < 2; round++) {
        for (uint32_t number = 1; number < 2048; number++) {
            char text[10];
            size_t length = 0;
            for (uint32_t bits = number; bits > 1; bits >>= 1) text[length++] = (char)(bits & 1);
            uint32_t id;
            CHECK(blobs_intern(&blobs, text, length, &id) && id == number - 1);
            struct blob found = blobs_at(&blobs, id);
            CHECK(found.length == length && memcmp(found.bytes, text, length) == 0);
        }
    }
    blobs_free(&blobs);
}

#define BAD "\xef\xbf\xbd"

static void scrubbing_keeps_only_valid_characters(void)
{
    static const char *const cases[][2] = {
        {"a\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf", "a\xc3\xa9\xe2\x82\xac\xf4\x8f\xbf\xbf"},
        {"\xff-\x80", BAD "-" BAD},
        {"\xc0\xaf", BAD BAD},
        {"\xe0\x9f\xbf", BAD BAD BAD},
        {"\xed\xa0\x80", BAD BAD BAD},
        {"\xf4\x90\x80\x80", BAD BAD BAD BAD},
        {"-\xe2\x82", "-" BAD BAD},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        const char *given = cases[index][0], *expected = cases[index][1];
        struct vec out;
        vec_init(&out, 1, heap_allocator);
        CHECK(utf8_scrub((const uint8_t *)given, strlen(given), &out));
        CHECK(out.count == strlen(expected) && memcmp(out.items, expected, out.count) == 0);
        vec_free(&out);
    }
}

int main(void)
{
    table_agrees_with_an_array(heap_allocator);
    table_agrees_with_an_array(flaky_allocator);
    ids_are_found_in_any_order();
    trie_agrees_with_a_table(heap_allocator);
    trie_agrees_with_a_table(flaky_allocator);
    vec_keeps_its_items_when_it_cannot_grow();
    blobs_tell_similar_strings_apart();
    scrubbing_keeps_only_valid_characters();
    return 0;
}
