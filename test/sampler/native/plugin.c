// A library that spends its time in one static function, whose symbol is NAME.
#include <time.h>

#ifndef NAME
#define NAME "hot_spot"
#endif

void plugin_run(void);
static void burn(void) __asm__(NAME);

static void burn(void)
{
    for (volatile int turn = 0; turn < 100000; turn++) continue;
}

static long milliseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

void plugin_run(void)
{
    for (long stop = milliseconds() + 60; milliseconds() < stop;) burn();
}
