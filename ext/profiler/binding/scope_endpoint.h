// Profiler::Scope#endpoint, by which the middleware learns that the app named one. GVL held.
#ifndef PROFILER_BINDING_SCOPE_ENDPOINT_H
#define PROFILER_BINDING_SCOPE_ENDPOINT_H

#include <ruby.h>

// Call after scopes_define.
void scope_endpoint_define(VALUE module);

#endif
