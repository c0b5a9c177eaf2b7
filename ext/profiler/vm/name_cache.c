#include "vm/name_cache.h"

#include "vm/gc.h"

enum { ENTRIES = 1024, TEXT_SIZE = 232 };

struct entry {
    VALUE handle;
    size_t epoch;
    uint32_t start_line;
    uint16_t name_length;
    uint16_t file_length;
    char text[TEXT_SIZE]; // the name, then the file
};

static struct entry entries[ENTRIES];

static struct entry *entry_for(VALUE handle)
{
    return &entries[hash_mix(0, handle) % ENTRIES];
}

uint32_t name_cache_find(struct profile *profile, VALUE handle)
{
    const struct entry *entry = entry_for(handle);
    if (entry->handle != handle || entry->epoch != vm_gc_epoch()) return 0;

    struct function function = {.start_line = entry->start_line};
    function.name = profile_string(profile, entry->text, entry->name_length);
    function.file = profile_string(profile, entry->text + entry->name_length, entry->file_length);
    return profile_function(profile, function);
}

void name_cache_add(const struct profile *profile, VALUE handle, struct function function)
{
    struct blob name = blobs_at(&profile->strings, function.name);
    struct blob file = blobs_at(&profile->strings, function.file);
    if (profile->failed || name.length + file.length > TEXT_SIZE) return;

    struct entry *entry = entry_for(handle);
    entry->handle = handle;
    entry->epoch = vm_gc_epoch();
    entry->start_line = (uint32_t)function.start_line;
    entry->name_length = (uint16_t)name.length;
    entry->file_length = (uint16_t)file.length;
    memcpy(entry->text, name.bytes, name.length);
    memcpy(entry->text + name.length, file.bytes, file.length);
}
