#include "core/stable_name.h"

#include <stdbool.h>
#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word(char c)
{
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static size_t address_length(const char *text, size_t length)
{
    size_t end = 3;
    if (length < end || memcmp(text, ":0x", end) != 0) return 0;
    while (end < length && (is_digit(text[end]) || (text[end] >= 'a' && text[end] <= 'f'))) end++;
    return end;
}

// Only inside `#<...>`: elsewhere, as in `libz.so:0x1f0`, an address is all that names the code.
static size_t without_addresses(char *name, size_t length)
{
    const char *object = memmem(name, length, "#<", 2);
    size_t kept = object ? (size_t)(object - name) : length;
    for (size_t at = kept; at < length;) {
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

// Tilt, which compiles ERB, Haml, Slim and more outside Rails, names a method `__tilt_THREAD`.
// Action View ends one with `__HASH_ID`, where a negative hash has a third underscore.
static size_t stable_word_length(const char *word, size_t length)
{
    static const char TILT[] = "__tilt";
    if (word[0] != '_') return length;

    size_t end = last_number(word, length);
    if (end == sizeof TILT - 1 && memcmp(word, TILT, end) == 0) return end;

    end = last_number(word, end);
    if (end < 3 || word[end - 1] != '_') return length;
    return word[end - 2] == '_' ? end - 2 : end - 1;
}

// Other profilers write more around a method's name: `block in NAME - FILE:LINE`.
static size_t without_template_numbers(char *name, size_t length)
{
    size_t kept = 0;
    for (size_t at = 0, end; at < length; at = end) {
        end = at + 1;
        while (is_word(name[at]) && end < length && is_word(name[end])) end++;
        size_t stable = stable_word_length(name + at, end - at);
        memmove(name + kept, name + at, stable);
        kept += stable;
    }
    return kept;
}

size_t stable_name(char *name, size_t length)
{
    return without_template_numbers(name, without_addresses(name, length));
}
