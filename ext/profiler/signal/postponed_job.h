// What is left for the VM's next safe point, because a signal handler or a hook could not do it.
#ifndef PROFILER_SIGNAL_POSTPONED_JOB_H
#define PROFILER_SIGNAL_POSTPONED_JOB_H

// Any thread may run it, in any Ractor, and long after it was asked for. Without the lock.
void postponed_job_run(void);

#endif
