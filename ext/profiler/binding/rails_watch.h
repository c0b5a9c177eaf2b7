// Profiler::RailsWatch, which tells when Rails has been loaded. GVL held.
#ifndef PROFILER_BINDING_RAILS_WATCH_H
#define PROFILER_BINDING_RAILS_WATCH_H

#include <ruby.h>

void rails_watch_define(VALUE module);

#endif
