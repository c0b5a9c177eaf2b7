// The steps of preparing an upload that visit every label set or stack. With tracing on there is a
// set for each span, thousands a flush, and Ruby would hold the GVL for too long. GVL held.
#ifndef PROFILER_BINDING_TABLES_TABLES_SERIES_H
#define PROFILER_BINDING_TABLES_TABLES_SERIES_H

#include <ruby.h>

// After tables_define.
void tables_series_define(VALUE module);

#endif
