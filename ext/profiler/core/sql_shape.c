#include "core/sql_shape.h"

#include <stdbool.h>
#include <string.h>

// A row may pass the longest shape for a moment, before it turns out to repeat the last.
enum { ROOM = 2 * LONGEST_SQL_SHAPE, DEEPEST_GROUP = 32 };

// One way to read a statement.
struct reading {
    enum sql_dialect dialect;
    bool backslashes; // escape a quote in any string
    bool certain;     // of the dialect
};

struct word {
    const char *text;
    size_t length;
};

struct lexer {
    struct reading reading;
    const char *at;
    const char *end;
    struct word last, before_last; // tokens
    bool spaced;                   // since the last token
    bool in_escape_string;         // PostgreSQL's E'...' goes on in a string on the next line
    bool in_columns;               // after INSERT INTO, until its first list ends
    bool in_assignments;           // after SET, until WHERE
    bool full;
    size_t depth;
    size_t groups[DEEPEST_GROUP]; // where each open parenthesis is in `out`
    size_t length;
    char *out;
};

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte)
{
    return ((byte | 32) >= 'a' && (byte | 32) <= 'z') || byte == '_' || (byte & 128);
}

static bool is_space(char byte)
{
    return (unsigned char)byte <= ' ';
}

static char peek(const struct lexer *lexer, size_t ahead)
{
    return (char)((size_t)(lexer->end - lexer->at) > ahead ? lexer->at[ahead] : 0);
}

// `list` has words in capitals, each with a space after it.
static bool is_among(struct word word, const char *list)
{
    while (*list) {
        size_t at = 0;
        while (at < word.length && list[at] != ' ' &&
               list[at] == (is_letter(word.text[at]) ? word.text[at] & ~32 : word.text[at]))
            at++;
        if (at == word.length && list[at] == ' ') return true;
        while (*list++ != ' ') continue;
    }
    return false;
}

static void append(struct lexer *lexer, const char *text, size_t length)
{
    if (lexer->full) return;
    lexer->full = length > ROOM - lexer->length;
    if (lexer->full) length = ROOM - lexer->length;
    memcpy(lexer->out + lexer->length, text, length);
    lexer->length += length;
}

static char last_byte(const struct lexer *lexer)
{
    return (char)(lexer->last.length ? lexer->last.text[0] : 0);
}

static void emit(struct lexer *lexer, const char *text, size_t length)
{
    char last = last_byte(lexer);
    if ((lexer->spaced || last == ',') && last && last != '(' && *text != ')' && *text != ',')
        append(lexer, " ", 1);
    append(lexer, text, length);
    lexer->before_last = lexer->last;
    lexer->last = (struct word){text, length};
    lexer->spaced = lexer->in_escape_string = false;
}

static void emit_value(struct lexer *lexer)
{
    bool listed =
        !lexer->full && lexer->length >= 2 && memcmp(lexer->out + lexer->length - 2, "?,", 2) == 0;
    size_t length = lexer->length;
    bool full = lexer->full;
    emit(lexer, "?", 1);
    if (!listed) return;
    lexer->length = length - 1;
    lexer->full = full;
}

static void close_group(struct lexer *lexer)
{
    lexer->in_columns = false;
    if (lexer->depth == 0 || --lexer->depth >= DEEPEST_GROUP || lexer->full) return;

    size_t start = lexer->groups[lexer->depth], length = lexer->length - start;
    const char *group = lexer->out + start;
    if (start >= length + 2 && memcmp(group - 2, ", ", 2) == 0 &&
        memcmp(group - 2 - length, group, length) == 0)
        lexer->length = start - 2;
}

// A doubled quote stands for itself.
static bool skip_quoted(struct lexer *lexer, bool backslashes)
{
    char quote = *lexer->at++;
    while (lexer->at < lexer->end) {
        char byte = *lexer->at++;
        if (byte == quote && peek(lexer, 0) != quote) return true;
        if ((byte == quote || (byte == '\\' && backslashes)) && lexer->at < lexer->end) lexer->at++;
    }
    return false;
}

static bool read_string(struct lexer *lexer, bool escapes)
{
    if (!skip_quoted(lexer, escapes || lexer->reading.backslashes)) return false;
    emit_value(lexer);
    lexer->in_escape_string = escapes;
    return true;
}

// SQLite takes "text" for a string when no column has that name, so it stays only where no string
// can be.
static bool is_quoted_name(const struct lexer *lexer)
{
    if (lexer->reading.certain && lexer->reading.dialect != SQL_SQLITE)
        return lexer->reading.dialect == SQL_POSTGRESQL;

    char last = last_byte(lexer);
    if (last == '.' || peek(lexer, 0) == '.' || lexer->in_columns) return true;
    if (last == ',') return lexer->in_assignments && lexer->depth == 0;
    if (is_among(lexer->last, "FROM ")) return !is_among(lexer->before_last, "DISTINCT ? ");
    return is_among(lexer->last, "JOIN UPDATE SET TABLE INDEX AS ");
}

static bool read_quoted_name(struct lexer *lexer)
{
    const char *start = lexer->at;
    if (*start == '`' && lexer->reading.dialect == SQL_POSTGRESQL) return false;
    if (!skip_quoted(lexer, *start == '"' && lexer->reading.backslashes)) return false;

    if (*start == '`' || is_quoted_name(lexer))
        emit(lexer, start, (size_t)(lexer->at - start));
    else
        emit_value(lexer);
    return true;
}

static void read_number(struct lexer *lexer)
{
    for (lexer->at++; lexer->at < lexer->end; lexer->at++) {
        char byte = *lexer->at;
        bool sign =
            (byte == '-' || byte == '+') && (lexer->at[-1] | 32) == 'e' && is_digit(peek(lexer, 1));
        if (!is_digit(byte) && !is_letter(byte) && byte != '.' && !sign) break;
    }
    emit_value(lexer);
}

// $1, or PostgreSQL's $tag$...$tag$. No tag holds a $, so no byte is compared twice.
static bool read_dollar(struct lexer *lexer)
{
    if (is_digit(peek(lexer, 1))) {
        read_number(lexer);
        return true;
    }
    size_t length = 1;
    while (is_letter(peek(lexer, length)) || is_digit(peek(lexer, length))) length++;
    if (peek(lexer, length++) != '$') {
        emit(lexer, lexer->at++, 1);
        return true;
    }
    const char *tag = lexer->at;
    for (lexer->at += length; lexer->reading.dialect == SQL_POSTGRESQL && lexer->at < lexer->end;
         lexer->at++) {
        size_t same = 0;
        while (same < length && peek(lexer, same) == tag[same]) same++;
        if (same < length) continue;
        lexer->at += length;
        emit_value(lexer);
        return true;
    }
    return false;
}

static bool read_word(struct lexer *lexer)
{
    struct word word = {lexer->at, 0};
    while (is_letter(peek(lexer, 0)) || is_digit(peek(lexer, 0)) || peek(lexer, 0) == '$')
        lexer->at++;
    word.length = (size_t)(lexer->at - word.text);
    if (peek(lexer, 0) == '\'' && is_among(word, "E N X B "))
        return read_string(lexer, lexer->reading.dialect == SQL_POSTGRESQL && is_among(word, "E "));

    char last = last_byte(lexer);
    if ((last == '(' || last == ',') && is_among(word, "NULL TRUE FALSE DEFAULT ")) {
        emit_value(lexer);
        return true;
    }
    if (!lexer->reading.certain || lexer->reading.dialect == SQL_SQLITE) {
        if (is_among(word, "INTO "))
            lexer->in_columns = !is_among(lexer->last, "? ");
        else if (lexer->in_columns &&
                 is_among(word, "VALUES VALUE SELECT SET WITH OUTFILE DUMPFILE "))
            lexer->in_columns = false;
        if (is_among(word, "SET "))
            lexer->in_assignments = true;
        else if (lexer->in_assignments && is_among(word, "WHERE FROM RETURNING ORDER SELECT "))
            lexer->in_assignments = false;
    }
    emit(lexer, word.text, word.length);
    return true;
}

// MySQL runs what is in /*! ... */, so a string there may hold the comment's end.
static bool skip_block_comment(struct lexer *lexer)
{
    enum sql_dialect dialect = lexer->reading.dialect;
    bool runs = dialect == SQL_MYSQL && (peek(lexer, 2) == '!' || peek(lexer, 3) == '!');
    size_t depth = 1;
    for (lexer->at += 2; lexer->at < lexer->end; lexer->at++) {
        char byte = *lexer->at;
        if (runs && (byte == '\'' || byte == '"')) return false;
        if (byte == '/' && peek(lexer, 1) == '*' && dialect == SQL_POSTGRESQL) {
            depth++;
            lexer->at++;
        } else if (byte == '*' && peek(lexer, 1) == '/') {
            lexer->at++;
            if (--depth > 0) continue;
            lexer->at++;
            return lexer->spaced = true;
        }
    }
    return false;
}

static bool skip_line_comment(struct lexer *lexer)
{
    enum sql_dialect dialect = lexer->reading.dialect;
    bool dashes = *lexer->at == '-' && peek(lexer, 1) == '-' &&
                  (dialect != SQL_MYSQL || is_space(peek(lexer, 2)));
    if (!dashes && (*lexer->at != '#' || dialect != SQL_MYSQL)) return false;

    while (lexer->at < lexer->end && *lexer->at != '\n' &&
           (*lexer->at != '\r' || dialect != SQL_POSTGRESQL))
        lexer->at++;
    return true;
}

// SQLite's [name] may hold anything.
static bool read_bracket(struct lexer *lexer)
{
    const char *start = lexer->at;
    while (is_letter(peek(lexer, 1)) || peek(lexer, 1) == ' ' ||
           (lexer->at > start && is_digit(peek(lexer, 1)) && !is_space(*lexer->at)))
        lexer->at++;
    if (peek(lexer, 1) != ']') return false;
    lexer->at += 2;
    emit(lexer, start, (size_t)(lexer->at - start));
    return true;
}

static bool begins_number(const struct lexer *lexer)
{
    char byte = *lexer->at, last = last_byte(lexer);
    if (is_digit(byte)) return true;
    return is_digit(peek(lexer, 1)) &&
           (byte == '.' || byte == '?' || (byte == '-' && last && strchr("(,=<>[", last)));
}

static void read_sign(struct lexer *lexer)
{
    char byte = *lexer->at;
    emit(lexer, lexer->at++, 1);
    if (byte == ';') lexer->in_columns = lexer->in_assignments = false;
    if (byte == ')') close_group(lexer);
    if (byte == '(' && lexer->depth++ < DEEPEST_GROUP)
        lexer->groups[lexer->depth - 1] = lexer->length - 1;
}

// False when the statement cannot be read in this way.
static bool read_token(struct lexer *lexer)
{
    char byte = *lexer->at;
    if (is_letter(byte)) return read_word(lexer);
    if (byte == '\'') return read_string(lexer, lexer->in_escape_string);
    if (byte == '"' || byte == '`') return read_quoted_name(lexer);
    if (byte == '$') return read_dollar(lexer);
    if (byte == '/' && peek(lexer, 1) == '*') return skip_block_comment(lexer);
    if (byte == '[' && lexer->reading.dialect == SQL_SQLITE) return read_bracket(lexer);
    if (byte == '\\' || (byte == '*' && peek(lexer, 1) == '/' && peek(lexer, 2) != '*'))
        return false;

    if (is_space(byte)) {
        lexer->spaced = true;
        lexer->at++;
    } else if (begins_number(lexer)) {
        read_number(lexer);
    } else if (byte == '?') {
        lexer->at++;
        emit_value(lexer);
    } else if (!skip_line_comment(lexer)) {
        read_sign(lexer);
    }
    return true;
}

struct shape {
    char text[ROOM];
    size_t length;
};

static bool read_all(const char *sql, size_t length, struct reading reading, struct shape *shape)
{
    struct lexer lexer = {reading, sql, sql + length, .out = shape->text};
    bool valid = true;
    while (valid && lexer.at < lexer.end) valid = read_token(&lexer);
    shape->length = lexer.length;
    return valid;
}

static size_t verb_of(const struct shape *shape, char *out)
{
    static const char UNKNOWN[] = "(unknown)";
    struct word word = {shape->text, 0};
    while (word.length < shape->length && is_letter(word.text[word.length])) word.length++;
    if (!is_among(word, "SELECT INSERT UPDATE DELETE WITH REPLACE MERGE CREATE ALTER DROP TRUNCATE "
                        "SET SHOW CALL DO COPY EXPLAIN PRAGMA GRANT "))
        word = (struct word){UNKNOWN, sizeof UNKNOWN - 1};
    memcpy(out, word.text, word.length);
    return word.length;
}

static size_t cut(const struct shape *shape, char *out)
{
    size_t length = shape->length;
    if (length <= LONGEST_SQL_SHAPE) {
        memcpy(out, shape->text, length);
        return length;
    }
    for (length = LONGEST_SQL_SHAPE - 3; length > 0 && (shape->text[length] & 0xc0) == 0x80;)
        length--;
    memcpy(out, shape->text, length);
    memset(out + length, '.', 3);
    return length + 3;
}

// Every reading that makes sense must give the same shape. A MySQL server may have its backslashes
// turned off.
size_t sql_shape(const char *sql, size_t length, enum sql_dialect dialect, char *shape)
{
    static const struct reading READINGS[] = {
        {SQL_POSTGRESQL}, {SQL_SQLITE}, {SQL_MYSQL, true}, {SQL_MYSQL}};
    struct shape first, other;
    bool found = false;
    first.length = 0;
    for (size_t index = 0; index < sizeof READINGS / sizeof *READINGS; index++) {
        struct reading reading = READINGS[index];
        reading.certain = dialect != SQL_UNKNOWN;
        if (reading.certain && reading.dialect != dialect) continue;
        if (reading.dialect == SQL_MYSQL && !reading.backslashes && !memchr(sql, '\\', length))
            continue;

        if (!found)
            found = read_all(sql, length, reading, &first);
        else if (read_all(sql, length, reading, &other) &&
                 (other.length != first.length ||
                  memcmp(other.text, first.text, first.length) != 0))
            return verb_of(&first, shape);
    }
    return found && first.length ? cut(&first, shape) : verb_of(&first, shape);
}
