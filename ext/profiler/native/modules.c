#include "native/modules.h"

#include <stddef.h>

#ifdef HAVE_ELF

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MOST_MODULES = 1024, NOTE_ALIGNMENT = 4 };

static struct module modules[MOST_MODULES];
static atomic_uint count;
static char program[LONGEST_MODULE_PATH];
static uintptr_t page_size, program_headers;

void modules_init(void)
{
    if (page_size) return;
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    program_headers = getauxval(AT_PHDR);
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) program[0] = '\0';
}

static size_t aligned(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void read_build_id(struct module *module, const ElfW(Phdr) * segment)
{
    const char *notes = (const char *)(module->bias + segment->p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = at + sizeof *note + aligned(note->n_namesz, NOTE_ALIGNMENT);
        at = content + aligned(note->n_descsz, NOTE_ALIGNMENT);
        if (at > segment->p_memsz || note->n_type != NT_GNU_BUILD_ID) continue;
        if (note->n_descsz > LONGEST_BUILD_ID) continue;
        memcpy(module->build_id, notes + content, note->n_descsz);
        module->build_id_length = note->n_descsz;
    }
}

static bool read_headers(struct module *module)
{
    const ElfW(Ehdr) *header = (const void *)module->base;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return false;

    const ElfW(Phdr) *segments = (const void *)(module->base + header->e_phoff);
    for (unsigned index = 0; index < header->e_phnum; index++) {
        const ElfW(Phdr) *segment = &segments[index];
        if (segment->p_type != PT_LOAD) continue;
        if (segment->p_offset == 0) module->bias = module->base - segment->p_vaddr;
        if (!(segment->p_flags & PF_X) || module->text_start) continue;
        module->text_start = (module->bias + segment->p_vaddr) / page_size * page_size;
        module->text_limit = aligned(module->bias + segment->p_vaddr + segment->p_memsz, page_size);
        module->text_offset = segment->p_offset / page_size * page_size;
    }
    for (unsigned index = 0; index < header->e_phnum; index++)
        if (segments[index].p_type == PT_NOTE) read_build_id(module, &segments[index]);
    return true;
}

// The loader knows the program by no name, or by whatever it was started as.
static const char *path_of(uintptr_t base, const char *name)
{
    return !name || !name[0] || program_headers - base < page_size ? program : name;
}

static bool is_module(const struct module *module, uintptr_t base, const char *path)
{
    return module->base == base && strncmp(module->path, path, sizeof module->path - 1) == 0;
}

static uint64_t place_in(uintptr_t base, const char *name, uintptr_t address)
{
    const char *path = path_of(base, name);
    uint64_t known = atomic_load(&count);
    for (uint64_t number = known; number > 0; number--)
        if (is_module(&modules[number - 1], base, path)) return number << 48 | address;
    if (known == MOST_MODULES) return address;

    struct module *module = &modules[known];
    memset(module, 0, sizeof *module);
    module->base = base;
    memcpy(module->path, path, strnlen(path, sizeof module->path - 1));
    if (!read_headers(module)) return address;
    atomic_store(&count, (unsigned)known + 1);
    return (known + 1) << 48 | address;
}

uint64_t modules_locate(uintptr_t address)
{
#ifdef HAVE_LOCK_FREE_UNWINDER
    struct dl_find_object found;
    if (!place_is_in_kernel(address) && _dl_find_object((void *)address, &found) == 0) {
        // For a program with gaps between its segments, the loader gives only the one segment.
        const char *name = found.dlfo_link_map->l_name;
        uintptr_t base =
            name[0] ? (uintptr_t)found.dlfo_map_start : program_headers / page_size * page_size;
        return place_in(base, name, address);
    }
#endif
    return address;
}

uint64_t modules_locate_slowly(uint64_t place)
{
#ifndef HAVE_LOCK_FREE_UNWINDER
    Dl_info found;
    if (place >> 48 == 0 && dladdr((void *)place, &found))
        return place_in((uintptr_t)found.dli_fbase, found.dli_fname, place);
#endif
    return place;
}

const struct module *modules_at(uint64_t place)
{
    return place_is_in_kernel(place) || place >> 48 == 0 ? NULL : &modules[(place >> 48) - 1];
}

bool module_is_loaded(const struct module *module)
{
    Dl_info found;
    return dladdr((void *)module->text_start, &found) &&
           is_module(module, (uintptr_t)found.dli_fbase,
                     path_of((uintptr_t)found.dli_fbase, found.dli_fname));
}

#else

void modules_init(void)
{
}

uint64_t modules_locate(uintptr_t address)
{
    return address;
}

uint64_t modules_locate_slowly(uint64_t place)
{
    return place;
}

const struct module *modules_at(uint64_t place)
{
    return NULL;
}

bool module_is_loaded(const struct module *module)
{
    return false;
}

#endif
