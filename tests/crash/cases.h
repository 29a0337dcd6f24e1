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
	bool checksums;
	enum medium medium;
	uint64_t away;
	size_t diagonal; /* the sum of the layout's and the workload's places in their tables */
	const struct transport *transport; /* NULL for NBD */
};

/* Each family has numbers of its own, so that a new workload in one leaves the others as they are.
 */
enum family {
	FAMILY_LOCAL,
	FAMILY_REMOTE,
	FAMILY_BATCHES,
	FAMILY_REMOTE_BATCHES,
	FAMILY_PAGES,
	FAMILY_STRIPS, /* the local workloads and the batches of md's layout, on page strips */
	/* The volumes of these have checksums. */
	FAMILY_SUMS,
	FAMILY_REMOTE_SUMS,
	FAMILY_STRIP_SUMS,
	FAMILY_CORRUPTIONS,
	/* Those of these have none, and are mapped for stores. */
	FAMILY_MAPS,
	FAMILY_REMOTE_MAPS
};

uint64_t first_case(enum family family);
uint64_t case_count(enum family family);

/* Return: false if the number names a combination that makes no sense. */
bool case_numbered(uint64_t number, struct crash_case *found);

/* Return: NULL, or the promise that was broken and the command that replays it. */
const char *case_run(const struct crash_case *chosen, struct omission omission,
		     struct tally *tally);

/* With every fence in place. */
void case_run_or_fail(const struct crash_case *chosen, struct tally *tally);

/* The next sensible case in this seed's order. `*step` starts at 0. */
struct crash_case case_next(uint64_t *step, enum family family);

bool case_is_named(const struct crash_case *chosen, const char *name);

#endif
