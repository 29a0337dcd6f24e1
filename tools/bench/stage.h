/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens the subjects that trials need, each as seldom as it can: making them takes longest. */
#ifndef BENCH_STAGE_H
#define BENCH_STAGE_H

#include "runner.h"

/* The most space that stage_run() takes on the medium at one time. */
uint64_t stage_footprint_bytes(const struct run *run, const struct trials *trials);

/* Return: 0, or -1 after printing why. */
int stage_run(struct run *run, const struct trials *trials);

#endif
