#include "os/pages.h"

#include <string.h>
#include <sys/mman.h>

#include "os/system.h"

// Small blocks are cut from chunks and recycled by size, so that a short recording makes no system
// call. Large ones are mappings of their own, which go back to the kernel.
enum { SMALLEST_BITS = 6, LARGEST_BITS = 16, LARGEST = 1 << LARGEST_BITS, CHUNK = 1 << 20 };

static void *spare[LARGEST_BITS + 1];
static char *chunk;
static size_t chunk_left;

static void *map(size_t size)
{
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static unsigned size_bits(size_t size)
{
    unsigned bits = SMALLEST_BITS;
    while (((size_t)1 << bits) < size) bits++;
    return bits;
}

static void *take(size_t size)
{
    if (size > LARGEST) return map(size);

    unsigned bits = size_bits(size);
    void *block = spare[bits];
    if (block) {
        spare[bits] = *(void **)block;
        return block;
    }
    size = (size_t)1 << bits;
    if (chunk_left < size) {
        char *fresh = map(CHUNK);
        if (!fresh) return NULL;
        chunk = fresh;
        chunk_left = CHUNK;
    }
    chunk_left -= size;
    return chunk + chunk_left;
}

static void give_back(void *block, size_t size)
{
    if (size > LARGEST) {
        munmap(block, size);
        return;
    }
    unsigned bits = size_bits(size);
    *(void **)block = spare[bits];
    spare[bits] = block;
}

void *pages_allocator(void *block, size_t old_size, size_t new_size)
{
    if (block && old_size > LARGEST && new_size > LARGEST)
        return system_remap(block, old_size, new_size);

    void *fresh = new_size ? take(new_size) : NULL;
    if (!block || (new_size && !fresh)) return fresh;

    if (fresh) memcpy(fresh, block, old_size < new_size ? old_size : new_size);
    give_back(block, old_size);
    return fresh;
}
