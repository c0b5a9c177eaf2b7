#include "native/demangle.h"

#include <dlfcn.h>
#include <string.h>

typedef char *(*demangler)(const char *name, char *buffer, size_t *length, int *status);

static void *runtime;

void demangle_prepare(void)
{
    if (!runtime) runtime = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
}

// Rust borrows C++'s scheme, adds a hash, and spells punctuation out.
static void tidy_rust(char *name)
{
    static const char *const SPELLINGS[][2] = {
        {"_$LT$", "<"}, {"$LT$", "<"},   {"$GT$", ">"},  {"$RF$", "&"},  {"$BP$", "*"},
        {"$LP$", "("},  {"$RP$", ")"},   {"$C$", ","},   {"$u20$", " "}, {"$u5b$", "["},
        {"$u5d$", "]"}, {"_$u7b$", "{"}, {"$u7b$", "{"}, {"$u7d$", "}"}, {"..", "::"},
    };
    enum {
        HASH_DIGITS = 16,
        HASH_LENGTH = HASH_DIGITS + 3,
        COUNT = sizeof SPELLINGS / sizeof *SPELLINGS
    };
    size_t length = strlen(name);
    char *hash = length > HASH_LENGTH ? name + length - HASH_LENGTH : NULL;
    if (!hash || strncmp(hash, "::h", 3) != 0 ||
        strspn(hash + 3, "0123456789abcdef") != HASH_DIGITS)
        return;

    *hash = '\0';
    char *to = name;
    for (const char *from = name; *from;) {
        size_t index = 0;
        while (index < COUNT &&
               strncmp(from, SPELLINGS[index][0], strlen(SPELLINGS[index][0])) != 0)
            index++;
        if (index == COUNT) {
            *to++ = *from++;
            continue;
        }
        from += strlen(SPELLINGS[index][0]);
        for (const char *text = SPELLINGS[index][1]; *text;) *to++ = *text++;
    }
    *to = '\0';
}

char *demangle(const char *name)
{
    if (strncmp(name, "_Z", 2) != 0) return NULL;

    // Looked up each time, since the library that has it may be unloaded.
    demangler function = (demangler)dlsym(runtime ? runtime : RTLD_DEFAULT, "__cxa_demangle");
    int status;
    char *plain = function ? function(name, NULL, NULL, &status) : NULL;
    if (plain) tidy_rust(plain);
    return plain;
}
