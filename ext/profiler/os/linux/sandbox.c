#include "os/linux/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Filters are only ever added, so a call that was forbidden stays so.
static struct {
    unsigned allowed_under; // this many filters
    bool forbidden;
} calls[SANDBOX_CALLS];

// Linux before 5.9 does not say how many there are.
static unsigned count_filters(void)
{
    int mode = prctl(PR_GET_SECCOMP, 0, 0, 0, 0);
    if (mode == 0 || (mode < 0 && errno == EINVAL)) return 0;

    static const char KEY[] = "\nSeccomp_filters:\t";
    static char text[4096]; // the signal stack is small
    int fd = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return 1;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';

    const char *digit = strstr(text, KEY);
    unsigned count = 0;
    for (digit = digit ? digit + strlen(KEY) : "1"; *digit >= '0' && *digit <= '9'; digit++)
        count = 10 * count + (unsigned)(*digit - '0');
    return count ? count : 1;
}

// A filter sees only the call and its registers, so nothing needs to be opened. The kernel's own
// answer to these arguments is EFAULT or EINVAL.
static bool is_refused(enum sandbox_call call)
{
    enum { CLOSE_ON_EXEC = 8 };
    if (call == SANDBOX_PERF)
        syscall(SYS_perf_event_open, NULL, 0, -1, -1, CLOSE_ON_EXEC);
    else
        syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, NULL);
    return errno != EFAULT && errno != EINVAL;
}

// The raw call runs no fork handlers. With no exit signal, the program gets no SIGCHLD and its own
// `wait` never sees the child. The child leaves no core file, and runs no handler for SIGSYS.
static bool child_is_stopped_from(enum sandbox_call call)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) _exit(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0 || is_refused(call));

    int status = 0;
    bool tried = child > 0 && waitpid((pid_t)child, &status, __WCLONE) == child;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    // With no answer, perf is not worth the risk. Filters that forbid timers are rare.
    return tried ? status != 0 : call == SANDBOX_PERF;
}

bool sandbox_allows(enum sandbox_call call)
{
    unsigned filters = calls[call].forbidden ? 0 : count_filters();
    if (filters > calls[call].allowed_under) {
        calls[call].forbidden = child_is_stopped_from(call);
        calls[call].allowed_under = filters;
    }
    if (calls[call].forbidden) errno = EPERM;
    return !calls[call].forbidden;
}
