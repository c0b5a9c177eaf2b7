// What careless or slow C extensions do, for tests of how the profiler treats them.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <ruby.h>
#include <ruby/thread.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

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

static bool interrupted_read(int fd)
{
    char byte;
    return poll(&(struct pollfd){fd, POLLIN}, 1, -1) < 0 || read(fd, &byte, 1) < 0;
}

// Keeps the GVL until a byte comes. True when a signal cut that short.
static VALUE hold_gvl(VALUE self, VALUE fd)
{
    return interrupted_read(NUM2INT(fd)) ? Qtrue : Qfalse;
}

static void mark_slowly(void *fd)
{
    interrupted_read(*(int *)fd);
}

// An object for which each GC waits until a byte comes.
static VALUE slow_to_mark(VALUE self, VALUE descriptor)
{
    static const rb_data_type_t type = {"slow", {.dmark = mark_slowly}};
    static int fd;
    fd = NUM2INT(descriptor);
    return rb_data_typed_object_wrap(rb_cObject, &fd, &type);
}

// With the GVL held, and hardly a moment in user mode.
static VALUE compute_in_kernel(VALUE self, VALUE milliseconds)
{
    static char buffer[1 << 22];
    int zeros = open("/dev/zero", O_RDONLY);
    clock_t end = clock() + NUM2LONG(milliseconds) * (CLOCKS_PER_SEC / 1000);
    while (clock() < end)
        for (int turn = 0; turn < 100; turn++)
            if (read(zeros, buffer, sizeof buffer) < 0) rb_sys_fail("read");
    close(zeros);
    return Qnil;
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

// Padded unwind data makes each pass through this frame take the unwinder far over 100 us.
__attribute__((noinline)) static void *count_obscurely(void *limit)
{
    __asm__ volatile(".rept 500000\n.cfi_escape 0\n.endr");
    for (volatile long count = 0; count < *(long *)limit; count++) continue;
    return NULL;
}

static VALUE hard_to_unwind(VALUE self, VALUE count, VALUE release_gvl)
{
    long limit = NUM2LONG(count);
    if (RTEST(release_gvl))
        rb_thread_call_without_gvl(count_obscurely, &limit, NULL, NULL);
    else
        count_obscurely(&limit);
    return Qnil;
}

// Whether errno outlasts ticks, an allocation and the postponed jobs.
static VALUE keeps_errno(VALUE self)
{
    errno = EDOM;
    for (volatile int count = 0; count < 20000; count++) continue;
    rb_obj_alloc(rb_cObject);
    rb_thread_check_ints();
    return errno == EDOM ? Qtrue : Qfalse;
}

static int sizings;

static size_t count_sizing(const void *data)
{
    return (size_t)++sizings;
}

static VALUE sized_object(VALUE self)
{
    static const rb_data_type_t type = {"sized", {.dsize = count_sizing}};
    return rb_data_typed_object_wrap(rb_cObject, &sizings, &type);
}

static VALUE times_sized(VALUE self)
{
    return INT2FIX(sizings);
}

void Init_host_calls(void)
{
    rb_define_global_function("interrupted_poll", interrupted_poll, 2);
    rb_define_global_function("hold_gvl", hold_gvl, 1);
    rb_define_global_function("slow_to_mark", slow_to_mark, 1);
    rb_define_global_function("call_plugin", call_plugin, 2);
    rb_define_global_function("hard_to_unwind", hard_to_unwind, 2);
    rb_define_global_function("keeps_errno", keeps_errno, 0);
    rb_define_global_function("sized_object", sized_object, 0);
    rb_define_global_function("times_sized", times_sized, 0);
    rb_define_global_function("compute_in_kernel", compute_in_kernel, 1);
    rb_define_global_function("crash", crash, 1);
}
