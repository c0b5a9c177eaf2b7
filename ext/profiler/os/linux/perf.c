#include "os/linux/perf.h"

#include <errno.h>

#ifdef HAVE_LINUX_PERF_EVENT_H

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/numbers.h"
#include "os/linux/sandbox.h"

// The program needs its descriptors more than we do.
enum { MOST_EVENTS = 256, SHARE_OF_LIMIT = 16 };

static unsigned open_events;

static bool has_spare_descriptor(void)
{
    struct rlimit limit;
    return open_events < MOST_EVENTS && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           open_events < limit.rlim_cur / SHARE_OF_LIMIT;
}

bool perf_open(struct counter *event, os_tid tid, struct perf_event_attr *attributes)
{
    if (!has_spare_descriptor()) {
        errno = EMFILE;
        return false;
    }
    if (!sandbox_allows(SANDBOX_PERF)) return false;
    attributes->size = sizeof *attributes;
    attributes->type = PERF_TYPE_SOFTWARE;
    attributes->config = PERF_COUNT_SW_TASK_CLOCK;
    attributes->disabled = 1;
    attributes->exclude_hv = 1;
    int fd = (int)syscall(SYS_perf_event_open, attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) return false;

    if (ioctl(fd, PERF_EVENT_IOC_ID, &event->id) != 0) {
        close(fd);
        return false;
    }
    event->fd = fd;
    event->period = attributes->sample_period;
    open_events++;
    return true;
}

bool perf_open_for_user(struct counter *event, os_tid tid)
{
    return perf_open(event, tid,
                     &(struct perf_event_attr){.sample_period = SECOND, .exclude_kernel = 1});
}

// A daemon may close every descriptor, and the number may then belong to a file of its own.
static bool is_still_ours(const struct counter *event)
{
    uint64_t id;
    return ioctl(event->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == event->id;
}

bool perf_set_period(struct counter *event, uint64_t period)
{
    if (!is_still_ours(event)) return false;
    if (period == 0) return ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0) == 0;

    // Left alone, the event carries on in mid-period, so that short recordings get their share.
    if (period != event->period && ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &period) != 0)
        return false;
    event->period = period;
    return ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

void perf_close_unless_last(struct counter *event)
{
    if (open_events > 1) perf_close(event);
}

void perf_close(struct counter *event)
{
    if (event->id == 0) return;
    if (is_still_ours(event)) close(event->fd);
    event->id = 0;
    open_events--;
}

#else

bool perf_open_for_user(struct counter *event, os_tid tid)
{
    errno = ENOSYS;
    return false;
}

bool perf_set_period(struct counter *event, uint64_t period)
{
    return false;
}

void perf_close_unless_last(struct counter *event)
{
}

void perf_close(struct counter *event)
{
}

#endif
