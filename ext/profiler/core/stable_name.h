// Takes out of a method's name whatever differs between processes, so that profiles merge.
#ifndef PROFILER_CORE_STABLE_NAME_H
#define PROFILER_CORE_STABLE_NAME_H

#include <stddef.h>

// Rewrites the name in place and returns its new length:
//   #<Class:0x000055d0>#run                  #<Class>#run
//   View#_app_views_a_html_erb___123_4560    View#_app_views_a_html_erb
//   Tilt::CompiledTemplates#__tilt_920       Tilt::CompiledTemplates#__tilt
size_t stable_name(char *name, size_t length);

#endif
