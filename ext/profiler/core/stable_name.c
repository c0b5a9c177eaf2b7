#include "core/stable_name.h"

#include <stdbool.h>
#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t address_length(const char *text, size_t length)
{
    size_t end = 3;
    if (length < end || memcmp(text, ":0x", end) != 0) return 0;
    while (end < length && (is_digit(text[end]) || (text[end] >= 'a' && text[end] <= 'f'))) end++;
    return end;
}

static size_t without_addresses(char *name, size_t length)
{
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        size_t address = address_length(name + at, length - at);
        if (address)
            at += address;
        else
            name[kept++] = name[at++];
    }
    return kept;
}

// Where `_123` begins if the text ends with one, and otherwise 0.
static size_t last_number(const char *name, size_t length)
{
    size_t start = length;
    while (start > 0 && is_digit(name[start - 1])) start--;
    return start < length && start > 0 && name[start - 1] == '_' ? start - 1 : 0;
}

// Rails ends a template's method with `__HASH_ID`, where a negative hash has a third underscore.
static size_t without_template_numbers(const char *name, size_t length)
{
    size_t end = last_number(name, last_number(name, length));
    if (end < 2 || name[end - 1] != '_') return length;
    if (name[0] != '_' && !memmem(name, end - 1, "#_", 2)) return length;
    return name[end - 2] == '_' ? end - 2 : end - 1;
}

size_t stable_name(char *name, size_t length)
{
    return without_template_numbers(name, without_addresses(name, length));
}
