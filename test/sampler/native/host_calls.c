// What careless or slow C extensions do, for tests of how the profiler treats them.
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <ruby.h>
#include <ruby/thread.h>

static void *poll_once(void *milliseconds)
{
    return poll(NULL, 0, *(int *)milliseconds) < 0 && errno == EINTR ? milliseconds : NULL;
}

// Waits without a retry, as some C libraries do. True when a signal cut it short.
static VALUE interrupted_poll(VALUE self, VALUE milliseconds, VALUE release_gvl)
{
    int timeout = NUM2INT(milliseconds);
    void *interrupted = RTEST(release_gvl)
                            ? rb_thread_call_without_gvl(poll_once, &timeout, NULL, NULL)
                            : poll_once(&timeout);
    return interrupted ? Qtrue : Qfalse;
}

static VALUE crash(VALUE self, VALUE address)
{
    return *(volatile VALUE *)NUM2SIZET(address);
}

static void *run_plugin(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin) return NULL;
    void (*run)(void) = (void (*)(void))dlsym(plugin, "plugin_run");
    run();
    dlclose(plugin);
    return path;
}

// Loads a library, calls it and unloads it.
static VALUE call_plugin(VALUE self, VALUE path, VALUE release_gvl)
{
    char *text = StringValueCStr(path);
    if (!(RTEST(release_gvl) ? rb_thread_call_without_gvl(run_plugin, text, NULL, NULL)
                             : run_plugin(text)))
        rb_raise(rb_eLoadError, "%s", dlerror());
    RB_GC_GUARD(path);
    return Qnil;
}

void Init_host_calls(void)
{
    rb_define_global_function("interrupted_poll", interrupted_poll, 2);
    rb_define_global_function("call_plugin", call_plugin, 2);
    rb_define_global_function("crash", crash, 1);
}
