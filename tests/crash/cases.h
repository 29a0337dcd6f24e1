/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The cases: each layout, with each workload, on each medium, with each tolerated loss beforehand.
 */
#ifndef CRASH_CASES_H
#define CRASH_CASES_H

#include "workloads.h"

struct crash_case {
	uint64_t number; /* past the last, the cases repeat with other random choices */
	const struct layout_case *layout;
	const struct workload *workload;
	enum medium medium;
	uint64_t away;
};

/* Cases with remote members are numbered from here, and the others from 0. */
#define FIRST_REMOTE_CASE UINT64_C(1000000000000)

uint64_t case_count(bool remote);

/* Return: false if the number names a combination that makes no sense. */
bool case_numbered(uint64_t number, struct crash_case *found);

/* Return: NULL, or the promise that was broken and the command that replays it. */
const char *case_run(const struct crash_case *chosen, struct omission omission,
		     struct tally *tally);

#endif
