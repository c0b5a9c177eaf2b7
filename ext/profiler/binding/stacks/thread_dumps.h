// Profiler::Threads, which reads them, and Profiler::ChannelServer, which answers `profiler stacks`
// while the GVL is held. GVL held, in the main Ractor.
#ifndef PROFILER_BINDING_STACKS_THREAD_DUMPS_H
#define PROFILER_BINDING_STACKS_THREAD_DUMPS_H

#include <ruby.h>

void thread_dumps_define(VALUE module);

#endif
