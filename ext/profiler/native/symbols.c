#include "native/symbols.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/utf8.h"
#include "native/binary.h"
#include "native/demangle.h"
#include "native/kernel.h"
#include "native/unwind.h"

enum { MOST_REMEMBERED = 1 << 18, LONGEST_TEXT = 1024 };

struct answer {
    uint64_t place;
    uint64_t located;
    uint32_t name; // 0 until it is looked up
    uint32_t file;
    uint32_t line;
    uint32_t start_line;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct table answers;
static struct blobs texts;
static bool ready;

static uint32_t remember(const char *text)
{
    uint32_t id = 0;
    size_t length = text ? strlen(text) : 0;
    blobs_intern(&texts, text, length < LONGEST_TEXT ? length : LONGEST_TEXT, &id);
    return id;
}

static uint32_t remember_name(const char *name)
{
    char *plain = demangle(name);
    uint32_t id = remember(plain ? plain : name);
    free(plain);
    return id;
}

// The offset is the function's where unwind data gives it, so that its samples stay together.
static uint32_t name_without_symbols(const struct module *module, uintptr_t address)
{
    Dl_info found;
    bool loaded = module_is_loaded(module);
    if (loaded && dladdr((void *)address, &found) && found.dli_sname)
        return remember_name(found.dli_sname);

    char text[LONGEST_MODULE_PATH + 32];
    const char *slash = strrchr(module->path, '/');
    uintptr_t start = loaded ? unwind_function_start(address) : 0;
    (void)snprintf(text, sizeof text, "%s+0x%" PRIxPTR, slash ? slash + 1 : module->path,
                   (start ? start : address) - module->bias);
    return remember(text);
}

// Code that was inlined from another file gets no line, rather than a line of that file.
static void look_up(struct answer *answer, const struct binary *binary, const struct module *module)
{
    uintptr_t address = place_address(answer->located);
    const struct symbol *symbol = symbol_index_find(&binary->index, address);
    if (!symbol) {
        answer->name = name_without_symbols(module, address);
        return;
    }
    int start_line = 0, line = 0;
    answer->name = remember_name(symbol_name(&binary->index, symbol));
    answer->file = remember(binary_source(binary, symbol->start, &start_line));
    answer->start_line = (uint32_t)start_line;
    if (remember(binary_source(binary, address, &line)) == answer->file)
        answer->line = (uint32_t)line;
}

// One file is open at a time, and none stays open.
static void look_up_module(uint32_t first, const struct module *module)
{
    struct binary binary;
    binary_open(&binary, module);
    for (uint32_t id = first; id <= table_count(&answers); id++) {
        struct answer *answer = table_at(&answers, id);
        if (modules_at(answer->located) == module) look_up(answer, &binary, module);
    }
    binary_close(&binary);
}

static void look_up_from(uint32_t first)
{
    struct symbol_index kernel;
    symbol_index_init(&kernel);
    bool has_kernel = false;
    for (uint32_t id = first; id <= table_count(&answers); id++) {
        struct answer *answer = table_at(&answers, id);
        if (answer->name == 0 && modules_at(answer->located))
            look_up_module(id, modules_at(answer->located));
        if (answer->name) continue;

        bool in_kernel = place_is_in_kernel(answer->place);
        if (in_kernel && !has_kernel) kernel_read_symbols(&kernel);
        has_kernel |= in_kernel;
        const struct symbol *symbol = in_kernel ? symbol_index_find(&kernel, answer->place) : NULL;
        answer->name = remember(symbol ? symbol_name(&kernel, symbol) : "(unknown code)");
    }
    symbol_index_free(&kernel);
}

static uint32_t scrubbed(struct profile *profile, const char *bytes, size_t length)
{
    struct vec text;
    vec_init(&text, 1, heap_allocator);
    if (!utf8_scrub((const uint8_t *)bytes, length, &text)) profile->failed = true;
    uint32_t id = profile_string(profile, text.items, text.count);
    vec_free(&text);
    return id;
}

static uint32_t text_in(struct profile *profile, uint32_t id)
{
    struct blob text = blobs_at(&texts, id);
    return scrubbed(profile, text.bytes, text.length);
}

static uint32_t mapping_in(struct profile *profile, uint64_t place)
{
    if (place_is_in_kernel(place))
        return profile_mapping(profile, (struct mapping){UINT64_C(1) << 63, UINT64_MAX, 0,
                                                         profile_cstring(profile, "[kernel]")});
    const struct module *module = modules_at(place);
    if (!module) return 0;

    char id[2 * LONGEST_BUILD_ID + 1] = "";
    for (size_t index = 0; index < module->build_id_length; index++)
        (void)snprintf(id + 2 * index, 3, "%02x", module->build_id[index]);
    uint32_t path = scrubbed(profile, module->path, strlen(module->path));
    return profile_mapping(profile, (struct mapping){module->text_start, module->text_limit,
                                                     module->text_offset, path,
                                                     profile_cstring(profile, id)});
}

static uint32_t frame_in(struct profile *profile, const struct answer *answer)
{
    struct function function = {.name = text_in(profile, answer->name),
                                .start_line = answer->start_line};
    function.file = text_in(profile, answer->file);
    struct frame frame = {.function = profile_function(profile, function), .line = answer->line};
    frame.mapping = mapping_in(profile, answer->located);
    frame.address = frame.mapping ? place_address(answer->located) : 0;
    return profile_frame(profile, frame);
}

static void make_room(void)
{
    if (ready && table_count(&answers) < MOST_REMEMBERED) return;
    if (ready) {
        table_free(&answers);
        blobs_free(&texts);
    }
    table_init(&answers, sizeof(uint64_t), sizeof(struct answer), heap_allocator);
    blobs_init(&texts);
    ready = true;
}

void symbols_name(struct table *places, struct profile *profile)
{
    pthread_mutex_lock(&mutex);
    make_room();
    uint32_t first_new = table_count(&answers) + 1;
    for (uint32_t id = 1; id <= table_count(places); id++) {
        struct named_place *place = table_at(places, id);
        uint32_t answer = table_intern(&answers, &place->place);
        if (answer == 0) profile->failed = true;
        if (answer >= first_new)
            ((struct answer *)table_at(&answers, answer))->located =
                modules_locate_slowly(place->place);
    }
    look_up_from(first_new);
    for (uint32_t id = 1; id <= table_count(places) && !profile->failed; id++) {
        struct named_place *place = table_at(places, id);
        place->frame = frame_in(profile, table_at(&answers, table_find(&answers, &place->place)));
    }
    pthread_mutex_unlock(&mutex);
}

void symbols_after_fork(void)
{
    if (pthread_mutex_trylock(&mutex) != 0) ready = false;
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
