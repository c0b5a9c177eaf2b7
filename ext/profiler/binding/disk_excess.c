#include "binding/disk_excess.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct entry {
    char name[64];
    int64_t bytes;
    int64_t written;
};

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->name, ((const struct entry *)right)->name);
}

static bool add_name(struct vec *names, const char *name)
{
    return vec_append(names, name, strlen(name) + 1) != NULL;
}

// A file that has gone since it was listed is passed over.
static bool measure(DIR *listing, const char *glob, struct vec *entries, struct vec *names)
{
    for (const struct dirent *found; (found = readdir(listing));) {
        const char *name = found->d_name;
        if (name[0] == '.' && fnmatch("*.tmp", name, 0) == 0 && !add_name(names, name))
            return false;

        struct entry entry = {0};
        struct stat status;
        size_t length = strlen(name);
        if (length >= sizeof entry.name || fnmatch(glob, name, 0) != 0) continue;
        if (fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;

        memcpy(entry.name, name, length + 1);
        entry.bytes = status.st_size;
        entry.written = status.st_mtime;
        if (!vec_append(entries, &entry, 1)) return false;
    }
    return true;
}

static bool choose(struct vec *entries, const struct disk_limits *limits, struct vec *names,
                   uint32_t *count)
{
    *count = entries->count;
    if (entries->count == 0) return true;

    qsort(entries->items, entries->count, sizeof(struct entry), by_name);
    const struct entry *oldest = vec_at(entries, 0);
    uint64_t bytes = 0;
    for (uint32_t index = 0; index < entries->count; index++) bytes += oldest[index].bytes;

    for (; *count > 1; oldest++, --*count) {
        // The time of writing is rounded down to a second.
        if (bytes <= (uint64_t)limits->bytes && (double)oldest->written + 1 > limits->since) break;
        if (!add_name(names, oldest->name)) return false;
        bytes -= oldest->bytes;
    }
    return true;
}

int disk_excess(const char *folder, const struct disk_limits *limits, struct vec *names,
                uint32_t *count)
{
    DIR *listing = opendir(folder);
    if (!listing) return errno;

    struct vec entries;
    vec_init(&entries, sizeof(struct entry), heap_allocator);
    bool done = measure(listing, limits->glob, &entries, names);
    closedir(listing);
    done = done && choose(&entries, limits, names, count);
    vec_free(&entries);
    return done ? 0 : ENOMEM;
}
