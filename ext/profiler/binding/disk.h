// Profiler::Disk: work on many files for one release of the GVL. GVL held.
#ifndef PROFILER_BINDING_DISK_H
#define PROFILER_BINDING_DISK_H

#include <ruby.h>

void disk_define(VALUE module);

#endif
