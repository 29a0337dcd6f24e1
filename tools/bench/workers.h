/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Repeats a run in fresh processes, one after another. Where a process's code, stack and pages
 * happen to lie moves a ratio by as much as a fifth, and no number of rounds evens that out.
 * A worker is this program, executed again with the same arguments.
 */
#ifndef BENCH_WORKERS_H
#define BENCH_WORKERS_H

#include "runner.h"

#define MAX_PROCESSES 99

/* Call this first, since parsing the options reorders @argv. */
void workers_init(int argc, char **argv);

bool is_worker(void);

/*
 * Gives each trial the medians of what the run's workers measured. Both return 0, or -1 after
 * printing why.
 */
int workers_run(struct run *run, const struct trials *trials);
/* What a worker does in place of a report. */
int worker_hand_over(const struct run *run, const struct trials *trials);

#endif
