#include "binding/disk.h"
#include "binding/events.h"
#include "binding/load_hooks.h"
#include "binding/memory/heap_class.h"
#include "binding/rails_watch.h"
#include "binding/sampler_class.h"
#include "binding/scopes.h"
#include "binding/snapshots.h"
#include "binding/stacks/deadlines.h"
#include "binding/stacks/thread_dumps.h"
#include "binding/tables/tables.h"
#include "binding/tables/tables_series.h"

RUBY_FUNC_EXPORTED void Init_profiler(void);

void Init_profiler(void)
{
    VALUE module = rb_define_module("Profiler");
    tables_define(module);
    tables_series_define(module);
    scopes_define(module);
    events_define(module);
    load_hooks_define(module);
    snapshots_define(module);
    sampler_class_define(module);
    rails_watch_define(module);
    disk_define(module);
    heap_class_define(module);
    thread_dumps_define(module);
    deadlines_define(module);
}
