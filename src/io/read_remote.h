/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading runs from members that are not mapped, with their requests in flight together. */
#ifndef IO_READ_REMOTE_H
#define IO_READ_REMOTE_H

#include "io/read_run.h"

/* The most runs that are read at once. */
#define ROUND_RUNS 32

/*
 * Reads the runs in the mask `wanted`, each of which has a `member` and no `media`. Takes their
 * rows' locks, notes no fault, and sets no message. Return: a mask of the runs that were read.
 */
uint64_t read_remote(const struct pmraid *vol, unsigned node, const struct run runs[],
		     uint64_t wanted);

#endif
