#include "watchdog/stuck_report.h"

#include <stdio.h>
#include <unistd.h>

enum { LONGEST_REPORT = 256 << 10 };

struct report {
    char *bytes;
    size_t length;
};

// The program's text must not begin a line of the log, or steer a terminal. In UTF-8, the second
// range of control characters is 0xc2 and then 0x80 to 0x9f.
static void put(struct report *report, const char *text)
{
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++) {
        bool is_wide_control = byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] < 0xa0;
        bool is_control = is_wide_control || *byte < ' ' || *byte == 0x7f;
        byte += is_wide_control;
        if (report->length < LONGEST_REPORT)
            report->bytes[report->length++] = (char)(is_control ? ' ' : *byte);
    }
}

// Takes a list that ends in NULL.
static void put_all(struct report *report, const char *const *texts)
{
    for (; *texts; texts++) put(report, *texts);
}

#define PUT(report, ...) put_all(report, (const char *const[]){__VA_ARGS__, NULL})

static void end_line(struct report *report)
{
    if (report->length < LONGEST_REPORT) report->bytes[report->length++] = '\n';
}

// The first record of this tag, and with this first field unless that is NULL.
static bool find(const struct dump_text *text, enum tag tag, const char *key,
                 struct dump_record *record)
{
    for (size_t offset = 0; dump_text_read(text, &offset, record);)
        if (record->tag == tag && (!key || strcmp(record->fields[0], key) == 0)) return true;
    return false;
}

static const char *doing(const struct dump_text *text, const char *state)
{
    struct dump_record record;
    if (strcmp(state, "gc") == 0) return "is collecting garbage";
    if (strcmp(state, "gvl_wait") == 0) return "waits for the GVL";
    if (find(text, TAG_HOLDER, NULL, &record)) return "is keeping the GVL";
    return strcmp(state, "running") == 0 ? "is running" : "is blocked";
}

static void put_heading(struct report *report, const struct dump_text *text,
                        const struct deadline *deadline, const char *endpoint)
{
    struct dump_record record;
    if (!endpoint) endpoint = find(text, TAG_LABEL, "endpoint", &record) ? record.fields[1] : "";
    if (!*endpoint || strcmp(endpoint, "(unknown)") == 0) endpoint = deadline->title;
    PUT(report, "profiler: ", endpoint);
    if (strcmp(endpoint, deadline->title) != 0) PUT(report, " (", deadline->title, ")");

    char numbers[96];
    (void)snprintf(numbers, sizeof numbers, " is stuck after %.1f s in process %d",
                   (double)(clock_now() - deadline->began) / SECOND, (int)getpid());
    put(report, numbers);
    if (find(text, TAG_THREAD, NULL, &record)) {
        const char *name = *record.fields[1] ? record.fields[1] : record.fields[0];
        PUT(report, ": thread ", name, " ", doing(text, record.fields[2]));
    }
    end_line(report);
}

static bool is_shown_label(const struct dump_text *text, const struct dump_record *label)
{
    struct dump_record winner;
    return find(text, TAG_LABEL, label->fields[0], &winner) &&
           winner.fields[0] == label->fields[0] && *label->fields[1] &&
           strcmp(label->fields[0], "endpoint") != 0;
}

static void put_record(struct report *report, const struct dump_text *text,
                       const struct dump_record *record)
{
    const char *const *fields = record->fields;
    size_t start = report->length;
    if (record->tag == TAG_EVENT || (record->tag == TAG_LABEL && is_shown_label(text, record)))
        PUT(report, "  ", fields[0], ": ", fields[1]);
    if (record->tag == TAG_NOTE || record->tag == TAG_CAVEAT) PUT(report, "  (", fields[0], ")");
    if (record->tag == TAG_FRAME) {
        PUT(report, "    ", fields[0]);
        if (strcmp(fields[1], "<cfunc>") != 0) PUT(report, "  ", fields[1]);
        if (strcmp(fields[2], "0") != 0) PUT(report, ":", fields[2]);
    }
    if (report->length > start) end_line(report);
}

// One thread leaves a dump's text far more room than this takes.
struct blob stuck_report(struct dump_text *text, const struct deadline *deadline,
                         const char *endpoint)
{
    struct report report = {text->bytes + DUMP_BYTES - LONGEST_REPORT};
    put_heading(&report, text, deadline, endpoint);
    struct dump_record record;
    for (size_t offset = 0; dump_text_read(text, &offset, &record);)
        put_record(&report, text, &record);
    return (struct blob){report.bytes, report.length};
}
