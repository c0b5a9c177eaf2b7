// A thread's time. Every nanosecond of its clocks enters its account once, and is paid out of it to
// some stack once, so totals agree with the clocks whatever is skipped. Needs the sampler's lock;
// safe in a signal handler.
#ifndef PROFILER_SAMPLES_TIME_SAMPLES_H
#define PROFILER_SAMPLES_TIME_SAMPLES_H

#include "samples/stack_walk.h"
#include "storage/sample.h"

// Time off the CPU for more intervals than this was hardly spent in the next stack sampled.
enum { LONG_ABSENCE = 4 };

// One stretch without the GVL, which ended at `end`: first away, then queued.
struct wait {
    uint64_t away;
    uint64_t queued;
    uint64_t end;
};

// Starts the thread's account afresh.
void ledger_open(struct thread *thread, uint64_t now);

// Enters the wall time up to `now`, but for a wait, which is the caller's to pay or to owe.
struct wait ledger_advance(struct thread *thread, uint64_t now);

// Enters the thread's CPU time, and returns how much was new. Costs a system call.
uint64_t ledger_read_cpu(struct thread *thread);

// What to pay now for a wait of this length. One of a `quantum` or more is paid in full. Shorter
// ones build up in `owed`, and the one that fills a quantum pays for it: so each place gets its
// true share on average.
uint64_t ledger_due(uint64_t *owed, uint64_t length, uint64_t quantum);

// The part of `away` that the thread spent computing without the GVL.
uint64_t ledger_cpu_while_away(const struct account *account, uint64_t away);

// Pays `due`, which stands for the wait that really happened.
void ledger_pay_wait(struct sample *sample, struct account *account, struct site site,
                     struct wait due, struct wait real, uint64_t ticks);

// Pays for the time with the GVL. A long absence from the CPU goes under what the walk has in
// common with the previous one.
void ledger_pay_tick(struct sample *sample, struct thread *thread, const struct walk *walk);

// Pays for the time in one phase of GC, which `trigger` set off.
void ledger_pay_gc(struct sample *sample, struct thread *thread, struct site trigger,
                   enum gc_phase phase);

// Pays all that is owed, each kind to where it was last sampled or else to `here`. A long absence
// from the CPU goes to `absent`.
void ledger_pay_all(struct sample *sample, struct account *account, struct site here,
                    struct site absent, uint64_t now);

// Where a long absence goes, given the thread's latest walk.
struct site ledger_absent_site(const struct sample *sample, const struct thread *thread,
                               const struct walk *walk, enum mark mark);

#endif
