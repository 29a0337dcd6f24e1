/* SPDX-License-Identifier: BSD-3-Clause */
/* Times each write of one thread, alone or while a neighbour writes to the same subject. */
#ifndef BENCH_LATENCY_H
#define BENCH_LATENCY_H

#include "runner.h"

/* The span of the cases in which both threads keep to the same few rows. */
#define FEW_ROWS_BYTES MIB

/* As trial_run(), for a trial of TOPIC_LATENCY. */
int latency_run(const struct run *run, struct trial *trial, const struct subject sides[SIDE_COUNT]);

#endif
