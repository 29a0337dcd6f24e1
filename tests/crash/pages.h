/* SPDX-License-Identifier: BSD-3-Clause */
/* The workloads that only page strips get. Such layouts get those of md's layout too. */
#ifndef CRASH_PAGES_H
#define CRASH_PAGES_H

#include "workloads.h"

extern const struct workload page_workloads[];
extern const size_t page_workload_count;

/* Durably puts rubbish, which the parity agrees with, in the padding of the windows' rows. */
void spoil_padding(struct world *world);

#endif
