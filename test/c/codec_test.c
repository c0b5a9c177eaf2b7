#include <string.h>

#include "pprof/decode.h"
#include "pprof/encode.h"
#include "pprof/gzip.h"
#include "random_profile.h"

enum { LIMIT = 1 << 24, MUTANTS = 5000 };

static struct vec plain_file(const struct profile *profile)
{
    struct blobs notes;
    struct vec packed, plain;
    blobs_init(&notes);
    vec_init(&packed, 1, heap_allocator);
    vec_init(&plain, 1, heap_allocator);
    CHECK(pprof_encode(profile, &notes, &packed));
    size_t size = gunzip_stated_size((uint8_t *)packed.items, packed.count);
    struct gunzip_output out = {vec_append(&plain, NULL, size), size, 0};
    CHECK(gunzip((uint8_t *)packed.items, packed.count, LIMIT, &out) == GUNZIP_OK);
    CHECK(out.size == size);
    vec_free(&packed);
    return plain;
}

static void survives_a_round_trip(const struct profile *profile)
{
    struct vec file = plain_file(profile);
    struct profile copy;
    profile_init(&copy);
    CHECK(pprof_decode(&copy, (uint8_t *)file.items, file.count, SIZE_MAX) == NULL);
    CHECK(digest(&copy) == digest(profile));
    profile_free(&copy);
    vec_free(&file);
}

// Each mutant lies in a block of exactly its size, so that the sanitizer sees any overrun.
static bool decode_mutant(struct vec file)
{
    size_t length = random_below(8) ? file.count : 1 + random_below(file.count);
    uint8_t *bytes = malloc(length);
    CHECK(bytes);
    memcpy(bytes, file.items, length);
    for (uint32_t edits = 1 + random_below(3); edits > 0; edits--)
        bytes[random_below(length)] ^= random_below(2) ? 1U << random_below(8) : random_below(256);

    struct profile profile;
    profile_init(&profile);
    bool accepted = pprof_decode(&profile, bytes, length, SIZE_MAX) == NULL;
    free(bytes);
    if (accepted) {
        struct vec again = plain_file(&profile);
        vec_free(&again);
    }
    profile_free(&profile);
    return accepted;
}

static void mutants_are_refused_or_sound(void)
{
    struct profile profile;
    random_profile(&profile, 4);
    struct vec file = plain_file(&profile);
    int accepted = 0;
    for (int round = 0; round < MUTANTS; round++) accepted += decode_mutant(file);
    CHECK(accepted > MUTANTS / 50 && accepted < MUTANTS);
    vec_free(&file);
    profile_free(&profile);
}

static enum gunzip_status gunzip_status(struct vec packed, size_t length, size_t limit)
{
    uint8_t too_small[1000];
    struct gunzip_output out = {too_small, sizeof too_small, 0};
    enum gunzip_status status = gunzip((uint8_t *)packed.items, length, limit, &out);
    CHECK(status != GUNZIP_OK || out.size == limit);
    return status;
}

// Noise does not compress, so one write's output spans several chunks.
static void gunzip_tells_its_failures_apart(void)
{
    enum { SIZE = 300000 };
    struct vec packed;
    struct gzip_writer writer;
    vec_init(&packed, 1, heap_allocator);
    gzip_open(&writer, &packed, false);
    uint8_t *room = gzip_claim(&writer, SIZE);
    CHECK(room);
    for (size_t index = 0; index < SIZE; index++) room[index] = (uint8_t)random_below(256);
    CHECK(gzip_close(&writer));

    CHECK(gunzip_status(packed, packed.count, SIZE) == GUNZIP_OK);
    CHECK(gunzip_status(packed, packed.count, SIZE - 1) == GUNZIP_TOO_BIG);
    CHECK(gunzip_status(packed, packed.count - 1, SIZE) == GUNZIP_TRUNCATED);
    packed.items[SIZE / 2] ^= 1;
    CHECK(gunzip_status(packed, packed.count, SIZE) == GUNZIP_CORRUPT);
    vec_free(&packed);
}

int main(void)
{
    for (uint32_t round = 0; round <= 100; round++) {
        struct profile profile;
        random_profile(&profile, round < 100 ? round : 5000);
        survives_a_round_trip(&profile);
        profile_free(&profile);
    }
    mutants_are_refused_or_sound();
    gunzip_tells_its_failures_apart();
    return 0;
}
