// The names and lines in one module's file and its separate debug file, read with elfutils where
// the gem was built with it and it is installed. Never reaches the network. Uses malloc, and reads
// files.
#ifndef PROFILER_NATIVE_BINARY_H
#define PROFILER_NATIVE_BINARY_H

#include "native/modules.h"
#include "native/symbol_index.h"

struct binary {
    struct symbol_index index; // by the addresses that the module had in memory
    void *session;
    void *file;
};

// The first call loads the library.
bool binary_reads_files(void);

// The index stays empty when the file is gone, or is no longer the one that was loaded.
void binary_open(struct binary *binary, const struct module *module);
void binary_close(struct binary *binary);

// The source file of an address, or NULL. Valid until the binary is closed.
const char *binary_source(const struct binary *binary, uintptr_t address, int *line);

#endif
