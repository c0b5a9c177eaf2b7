// C++ and Rust names, through the C++ runtime if the machine has one. Uses malloc and dlopen.
#ifndef PROFILER_NATIVE_DEMANGLE_H
#define PROFILER_NATIVE_DEMANGLE_H

// A string for the caller to free, or NULL when the name is best left as it is.
char *demangle(const char *name);

#endif
