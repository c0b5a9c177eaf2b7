// The paths from the roots, as a trie of steps, with what lies at the end of each. A step that
// recurs leads back up, so the trie grows with the shapes in a heap and not with its objects.
// Refers to no Ruby object. Uses malloc.
//
// Steps and paths have ids from 1, and path 0 is the empty one. Once memory has run out,
// `names.failed` is set and any function may return 0.
#ifndef PROFILER_HEAP_PATHS_H
#define PROFILER_HEAP_PATHS_H

#include "core/profile.h"

enum step_kind {
    STEP_ROOT,      // `Shop::LOG`, `$stdout`, or a class as the owner of its code
    STEP_OBJECT,    // an object, by its class
    STEP_CONTAINER, // the same for an Array or a Hash, whose slots have no names
    STEP_VARIABLE,  // `@name` and its like, which leads out of the step before it
    STEP_GAP,       // `...`, for steps that are left out
};

// Strings are ids in `names`.
struct step {
    uint32_t name;
    uint32_t file;
    uint32_t line;
    uint32_t class_name; // of the objects that end here
    uint64_t kind;
};

struct path {
    uint32_t parent; // always a lower id
    uint32_t step;
    uint32_t root;     // the path of its first step
    uint32_t branches; // of a root: the paths that begin with it
    uint64_t objects;
    uint64_t bytes;
};

struct paths {
    struct profile names; // only its strings are used
    struct table steps;
    struct table links; // from a path and a step to the path that they make; only during a walk
    struct vec all;
    uint32_t gap;
};

void paths_init(struct paths *paths);
void paths_free(struct paths *paths);

uint32_t paths_step(struct paths *paths, struct step step);
uint32_t paths_extend(struct paths *paths, uint32_t from, uint32_t step);

// Writes a path as `Shop::LOG > Hash > Shop::Entry @name > String`, less its middle if that takes
// over `size` bytes, and returns the length.
size_t paths_text(const struct paths *paths, uint32_t path, char *bytes, size_t size);

static inline struct path *path_at(const struct paths *paths, uint32_t id)
{
    return vec_at(&paths->all, id - 1);
}

static inline const struct step *path_last_step(const struct paths *paths, uint32_t id)
{
    return table_at(&paths->steps, path_at(paths, id)->step);
}

#endif
