// The text of a thread dump, as lib/profiler/listen/thread_dump.rb reads it: records of five
// fields, each of which ends in a NUL. Any thread. Calls no malloc, whose lock a stalled thread may
// hold.
#ifndef PROFILER_THREAD_DUMP_DUMP_TEXT_H
#define PROFILER_THREAD_DUMP_DUMP_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The first field. Most records are about the thread before them.
enum tag {
    TAG_THREAD = 'T', // id, name, state, nanoseconds on a CPU
    TAG_HOLDER = 'G', // it holds the GVL
    TAG_WORK = 'W',   // the age in nanoseconds of a request or job, innermost first
    TAG_LABEL = 'L',  // key, value; the first for a key wins, and an empty one hides it
    TAG_EVENT = 'E',  // kind, name; innermost first
    TAG_FRAME = 'F',  // name, file, line, first line; leaf first
    TAG_NOTE = 'N',   // what could not be read of it
    TAG_CAVEAT = 'C', // the same for the whole process
};

enum { RECORD_FIELDS = 4, LONGEST_FIELD = 4096, DUMP_BYTES = 32 << 20 };

// All zeros is empty. It is to be mapped, so that only what is written takes memory.
struct dump_text {
    size_t length; // of the whole records
    size_t end;    // of the fields of the next one
    char bytes[DUMP_BYTES];
};

struct dump_record {
    enum tag tag;
    const char *fields[RECORD_FIELDS];
};

// Drops what an earlier record left unfinished. The caller keeps room for a record.
void dump_text_begin(struct dump_text *text, enum tag tag);
void dump_text_add(struct dump_text *text, const char *field);
void dump_text_add_number(struct dump_text *text, uint64_t number);

// Adds a field of `length` bytes that were written at dump_text_end.
void dump_text_add_written(struct dump_text *text, size_t length);

// Adds the `missing` fields, empty.
void dump_text_finish(struct dump_text *text, int missing);

void dump_text_note(struct dump_text *text, enum tag tag, const char *note);

static inline char *dump_text_end(struct dump_text *text)
{
    return text->bytes + text->end;
}

static inline bool dump_text_has_room(const struct dump_text *text, size_t records)
{
    return text->length + records * (RECORD_FIELDS + 1) * (LONGEST_FIELD + 1) <= DUMP_BYTES;
}

// Reads the record at `*offset`, and moves that on. False at the end.
bool dump_text_read(const struct dump_text *text, size_t *offset, struct dump_record *record);

#endif
