// Looks at the alternate signal stack, and takes SIGSEGV as a crash reporter would.
#include <pthread.h>
#include <ruby.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum { PAINT = 0xa5 };

static stack_t own_stack(void)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    return stack;
}

static VALUE paint_signal_stack(VALUE self)
{
    stack_t stack = own_stack();
    memset(stack.ss_sp, PAINT, stack.ss_size);
    return SIZET2NUM(stack.ss_size);
}

static VALUE untouched_signal_stack(VALUE self)
{
    stack_t stack = own_stack();
    size_t count = 0;
    while (count < stack.ss_size && ((unsigned char *)stack.ss_sp)[count] == PAINT) count++;
    return SIZET2NUM(count);
}

static pthread_key_t key;
static atomic_int exits, ticked_exits;

static long cpu_microseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

// By now Ruby has freed the signal stack that it made, so a signal would be written to free memory.
static void on_native_exit(void *unused)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGURG);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    for (long end = cpu_microseconds() + 12000; cpu_microseconds() < end;)
        for (volatile int count = 0; count < 10000; count++) continue;
    sigpending(&signals);
    stack_t stack = own_stack();
    bool is_from_malloc = !(stack.ss_flags & SS_DISABLE) && (uintptr_t)stack.ss_sp % 4096 != 0;
    ticked_exits += sigismember(&signals, SIGURG) && is_from_malloc;
    exits++;
}

static VALUE watch_native_exit(VALUE self)
{
    pthread_setspecific(key, &key);
    return Qnil;
}

// How many watched native threads have ended, and how many of them were still getting ticks there.
static VALUE native_exits(VALUE self)
{
    return rb_assoc_new(INT2FIX(exits), INT2FIX(ticked_exits));
}

static struct sigaction replaced;
static atomic_int faults;

static void on_fault(int signal, siginfo_t *info, void *context)
{
    faults++;
    replaced.sa_sigaction(signal, info, context);
}

static VALUE take_faults(VALUE self)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, &replaced);
    return Qnil;
}

static VALUE faults_seen(VALUE self)
{
    return INT2FIX(faults);
}

static void compute_in_handler(int signal)
{
    for (long end = cpu_microseconds() + 60000; cpu_microseconds() < end;)
        for (volatile int count = 0; count < 10000; count++) continue;
}

// As compaction's read barrier runs, but for 60 ms.
static VALUE compute_on_signal_stack(VALUE self)
{
    sigaction(SIGUSR2,
              &(struct sigaction){.sa_handler = compute_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    return INT2FIX(raise(SIGUSR2));
}

void Init_signal_stacks(void)
{
    pthread_key_create(&key, on_native_exit);
    rb_define_global_function("paint_signal_stack", paint_signal_stack, 0);
    rb_define_global_function("untouched_signal_stack", untouched_signal_stack, 0);
    rb_define_global_function("watch_native_exit", watch_native_exit, 0);
    rb_define_global_function("native_exits", native_exits, 0);
    rb_define_global_function("compute_on_signal_stack", compute_on_signal_stack, 0);
    rb_define_global_function("take_faults", take_faults, 0);
    rb_define_global_function("faults_seen", faults_seen, 0);
}
