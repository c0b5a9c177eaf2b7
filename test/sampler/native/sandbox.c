// What hardened services and other people's C code do to a process.
#include <ruby.h> // first, since it defines _GNU_SOURCE

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static VALUE filter_call(VALUE self, VALUE name, VALUE action)
{
    unsigned number = name == ID2SYM(rb_intern("perf"))     ? SYS_perf_event_open
                      : name == ID2SYM(rb_intern("timers")) ? SYS_timer_create
                                                            : SYS_reboot;
    unsigned verdict = action == ID2SYM(rb_intern("kill"))   ? SECCOMP_RET_KILL_PROCESS
                       : action == ID2SYM(rb_intern("trap")) ? SECCOMP_RET_TRAP
                                                             : SECCOMP_RET_ERRNO | EPERM;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        rb_sys_fail("seccomp");
    return Qnil;
}

static volatile sig_atomic_t signals;

static void count_signal(int signal)
{
    signals++;
}

static VALUE take_urg(VALUE self)
{
    sigaction(SIGURG, &(struct sigaction){.sa_handler = count_signal}, NULL);
    return Qnil;
}

static VALUE urgs_seen(VALUE self)
{
    return INT2FIX(signals);
}

static VALUE block_urg(VALUE self, VALUE blocked)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGURG);
    pthread_sigmask(RTEST(blocked) ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
    return Qnil;
}

static VALUE stay_on_one_cpu(VALUE self)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    if (sched_setaffinity(0, sizeof set, &set)) rb_sys_fail("sched_setaffinity");
    return Qnil;
}

void Init_sandbox(void)
{
    rb_define_global_function("filter_call", filter_call, 2);
    rb_define_global_function("take_urg", take_urg, 0);
    rb_define_global_function("urgs_seen", urgs_seen, 0);
    rb_define_global_function("block_urg", block_urg, 1);
    rb_define_global_function("stay_on_one_cpu", stay_on_one_cpu, 0);
}
