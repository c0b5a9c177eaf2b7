// C++ and Rust names, through the C++ runtime if the machine has one. Uses malloc and dlopen.
#ifndef PROFILER_NATIVE_DEMANGLE_H
#define PROFILER_NATIVE_DEMANGLE_H

// Loads that runtime. Until then, only one that the program has loaded is used.
void demangle_prepare(void);

// A string for the caller to free, or NULL when the name is best left as it is.
char *demangle(const char *name);

#endif
