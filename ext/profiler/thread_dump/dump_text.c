#include "thread_dump/dump_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void dump_text_begin(struct dump_text *text, enum tag tag)
{
    text->end = text->length;
    dump_text_add(text, (char[]){(char)tag, '\0'});
}

// A NUL in the program's own text becomes a byte that no UTF-8 has.
void dump_text_add_written(struct dump_text *text, size_t length)
{
    char *field = dump_text_end(text);
    for (size_t index = 0; index < length; index++)
        if (field[index] == '\0') field[index] = (char)0xff;
    field[length] = '\0';
    text->end += length + 1;
}

void dump_text_add(struct dump_text *text, const char *field)
{
    size_t length = strnlen(field, LONGEST_FIELD);
    memcpy(dump_text_end(text), field, length);
    dump_text_add_written(text, length);
}

void dump_text_add_number(struct dump_text *text, uint64_t number)
{
    int length = snprintf(dump_text_end(text), LONGEST_FIELD, "%" PRIu64, number);
    dump_text_add_written(text, (size_t)length);
}

void dump_text_finish(struct dump_text *text, int missing)
{
    while (missing-- > 0) dump_text_add(text, "");
    text->length = text->end;
}

void dump_text_note(struct dump_text *text, enum tag tag, const char *note)
{
    dump_text_begin(text, tag);
    dump_text_add(text, note);
    dump_text_finish(text, RECORD_FIELDS - 1);
}

bool dump_text_read(const struct dump_text *text, size_t *offset, struct dump_record *record)
{
    if (*offset >= text->length) return false;

    record->tag = (enum tag)text->bytes[*offset];
    *offset += 2;
    for (int index = 0; index < RECORD_FIELDS; index++) {
        record->fields[index] = text->bytes + *offset;
        *offset += strlen(record->fields[index]) + 1;
    }
    return true;
}
