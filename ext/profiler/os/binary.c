#include "os/binary.h"

#ifdef HAVE_LIBDW

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

bool binary_reads_files(void)
{
    return true;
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
    int fd = dwfl_build_id_find_debuginfo(module, data, name, base, file, link, checksum, found);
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
    int length = dwfl_module_build_id(file, &id, &address);
    if (length <= 0) return module->build_id_length == 0;
    return (uint32_t)length == module->build_id_length &&
           memcmp(id, module->build_id, (size_t)length) == 0;
}

static void read_symbols(struct binary *binary)
{
    int count = dwfl_module_getsymtab(binary->file);
    for (int number = 1; number < count; number++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(binary->file, number, &symbol, &address, NULL, NULL, NULL);
        if (name && symbol.st_size > 0 && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            symbol_index_add(&binary->index, address, symbol.st_size, name, strcspn(name, "@"));
    }
    symbol_index_sort(&binary->index);
}

void binary_open(struct binary *binary, const struct module *module)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_no_binary,
                                             .find_debuginfo = find_debug_file};
    *binary = (struct binary){.session = dwfl_begin(&callbacks)};
    symbol_index_init(&binary->index);
    int fd = binary->session ? open(module->path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) return;

    Dwfl_Module *file =
        dwfl_report_elf(binary->session, module->path, module->path, fd, module->bias, true);
    dwfl_report_end(binary->session, NULL, NULL);
    if (!file) close(fd);
    if (!file || !is_same_build(file, module)) return;
    binary->file = file;
    read_symbols(binary);
}

void binary_close(struct binary *binary)
{
    symbol_index_free(&binary->index);
    dwfl_end(binary->session);
}

const char *binary_source(const struct binary *binary, uintptr_t address, int *line)
{
    Dwfl_Line *found = binary->file ? dwfl_module_getsrc(binary->file, address) : NULL;
    return found ? dwfl_lineinfo(found, NULL, line, NULL, NULL, NULL) : NULL;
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
