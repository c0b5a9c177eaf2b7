#include "native/binary.h"

#ifdef HAVE_LIBDW

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

// clang-format off
#define FUNCTIONS(X) \
    X(begin) \
    X(build_id_find_debuginfo) \
    X(end) \
    X(lineinfo) \
    X(module_build_id) \
    X(module_getsrc) \
    X(module_getsym_info) \
    X(module_getsymtab) \
    X(report_elf) \
    X(report_end)
// clang-format on

// The library is loaded on first use, so that the gem loads faster, and also where it is missing.
static struct {
#define DECLARE(name) __typeof__(dwfl_##name) *(name);
    FUNCTIONS(DECLARE)
    bool loaded;
} dwfl;

static void load(void)
{
    void *library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
    unsigned missing = 0;
    if (!library) return;
#define FIND(name) missing += !(dwfl.name = dlsym(library, "dwfl_" #name));
    FUNCTIONS(FIND)
    dwfl.loaded = missing == 0;
}

bool binary_reads_files(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return dwfl.loaded;
}

static int open_if_checksum(const char *path, GElf_Word checksum)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return fd;

    unsigned char block[1 << 14];
    uLong crc = 0;
    for (ssize_t length; (length = read(fd, block, sizeof block)) > 0;)
        crc = crc32(crc, block, (uInt)length);
    if (crc == checksum) return fd;
    close(fd);
    return -1;
}

// The library's standard search would go on to ask debuginfod servers.
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *file, const char *link, GElf_Word checksum, char **found)
{
    static const char *const PLACES[][2] = {{"", "/"}, {"", "/.debug/"}, {"/usr/lib/debug", "/"}};
    int fd = dwfl.build_id_find_debuginfo(module, data, name, base, file, link, checksum, found);
    const char *slash = file && link ? strrchr(file, '/') : NULL;
    for (size_t index = 0; fd < 0 && slash && index < sizeof PLACES / sizeof *PLACES; index++) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s%.*s%s%s", PLACES[index][0], (int)(slash - file), file,
                       PLACES[index][1], link);
        fd = open_if_checksum(path, checksum);
    }
    return fd;
}

static int find_no_binary(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                          char **file, Elf **elf)
{
    return -1;
}

static bool is_same_build(Dwfl_Module *file, const struct module *module)
{
    const unsigned char *id;
    GElf_Addr address;
    int length = dwfl.module_build_id(file, &id, &address);
    if (length <= 0) return module->build_id_length == 0;
    return (uint32_t)length == module->build_id_length &&
           memcmp(id, module->build_id, (size_t)length) == 0;
}

static void read_symbols(struct binary *binary)
{
    int count = dwfl.module_getsymtab(binary->file);
    for (int number = 1; number < count; number++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl.module_getsym_info(binary->file, number, &symbol, &address, NULL, NULL, NULL);
        if (name && symbol.st_size > 0 && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            symbol_index_add(&binary->index, address, symbol.st_size, name, strcspn(name, "@"));
    }
    symbol_index_sort(&binary->index);
}

void binary_open(struct binary *binary, const struct module *module)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_no_binary,
                                             .find_debuginfo = find_debug_file};
    *binary = (struct binary){.session = binary_reads_files() ? dwfl.begin(&callbacks) : NULL};
    symbol_index_init(&binary->index);
    int fd = binary->session ? open(module->path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) return;

    Dwfl_Module *file =
        dwfl.report_elf(binary->session, module->path, module->path, fd, module->bias, true);
    dwfl.report_end(binary->session, NULL, NULL);
    if (!file) close(fd);
    if (!file || !is_same_build(file, module)) return;
    binary->file = file;
    read_symbols(binary);
}

void binary_close(struct binary *binary)
{
    symbol_index_free(&binary->index);
    if (binary->session) dwfl.end(binary->session);
}

const char *binary_source(const struct binary *binary, uintptr_t address, int *line)
{
    Dwfl_Line *found = binary->file ? dwfl.module_getsrc(binary->file, address) : NULL;
    return found ? dwfl.lineinfo(found, NULL, line, NULL, NULL, NULL) : NULL;
}

#else

bool binary_reads_files(void)
{
    return false;
}

void binary_open(struct binary *binary, const struct module *module)
{
    symbol_index_init(&binary->index);
}

void binary_close(struct binary *binary)
{
}

const char *binary_source(const struct binary *binary, uintptr_t address, int *line)
{
    return NULL;
}

#endif
