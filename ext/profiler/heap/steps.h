// Names each step of a path as the code does, and says where that code is. No value, and no key of
// a Hash, is ever read into a name. GVL held, and the collector switched off. Calls no method.
#ifndef PROFILER_HEAP_STEPS_H
#define PROFILER_HEAP_STEPS_H

#include "heap/paths.h"
#include "vm/graph/constants.h"

struct steps {
    struct paths *paths;
    struct table modules; // from a module to where it is defined
    struct table blocks;  // from a block's code to its step
    struct vec scrubbed;
    uint32_t in_c; // the file of what Ruby itself defines
};

// A file's string id, and a line. With no file, a step counts as the app's, so that `--app` keeps
// the global and thread variables, which have none.
struct place {
    uint32_t file;
    uint32_t line;
};

void steps_init(struct steps *steps, struct paths *paths);
void steps_free(struct steps *steps);

// Where the constant was set.
struct place steps_place_of(struct steps *steps, const struct constant *constant);

// Notes that a module is the value of this constant, which is its place if the names agree.
void steps_note_module(struct steps *steps, VALUE module, const struct constant *constant);
struct place steps_module_place(struct steps *steps, VALUE module);

// A root that is called `owner`'s name, `joint` and `last`. Either object may be nil.
uint32_t steps_root(struct steps *steps, VALUE owner, const char *joint, VALUE last,
                    struct place place);

// A variable of a thread or a fiber, which `format` has a %s for.
uint32_t steps_key(struct steps *steps, enum step_kind kind, const char *format, VALUE symbol);

// A variable of the object that `holder` ends in. `last` is a String or nil.
uint32_t steps_variable(struct steps *steps, uint32_t holder, const char *prefix, VALUE last);

uint32_t steps_instance(struct steps *steps, VALUE klass, bool is_container);
uint32_t steps_proc(struct steps *steps, VALUE proc, VALUE klass);
uint32_t steps_module(struct steps *steps, VALUE module, enum step_kind kind);

#endif
