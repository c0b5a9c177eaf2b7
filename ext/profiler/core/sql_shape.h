// A statement's shape: its text with no string, number, blob or comment, and with lists and
// repeated rows collapsed. Linear in the statement's length, and allocates nothing.
#ifndef PROFILER_CORE_SQL_SHAPE_H
#define PROFILER_CORE_SQL_SHAPE_H

#include <stddef.h>

enum sql_dialect { SQL_UNKNOWN, SQL_POSTGRESQL, SQL_MYSQL, SQL_SQLITE };

enum { LONGEST_SQL_SHAPE = 1000 }; // bytes

// Fills `shape` and returns its length. Where the quoting is broken, or can be read in two ways,
// the shape is only the verb. The text must be in an encoding whose bytes below 128 are always
// ASCII.
size_t sql_shape(const char *sql, size_t length, enum sql_dialect dialect, char *shape);

#endif
