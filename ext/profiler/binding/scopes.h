// Profiler::Scope, and the label methods of Profiler. GVL held. In any Ractor but the main one
// they do nothing.
#ifndef PROFILER_BINDING_SCOPES_H
#define PROFILER_BINDING_SCOPES_H

#include "storage/scope.h"

void scopes_define(VALUE module);

// An unopened scope.
VALUE scopes_new(enum scope_kind kind);

// An unopened scope with the labels of a Hash, checked and converted.
VALUE scopes_with_labels(VALUE labels);

// Raises ArgumentError for a Symbol that cannot be a label's key.
void scopes_check_key(VALUE key);

// Notes that the scope lasts as long as a block, however that is left.
void scopes_around_block(VALUE scope);

#endif
