/* SPDX-License-Identifier: BSD-3-Clause */
/* Doing the same work on several members at once, each from a thread on its own NUMA node. */
#ifndef ASSEMBLE_CREW_H
#define ASSEMBLE_CREW_H

#include "member/member.h"
#include "platform/topology.h"

struct crew;

struct chore {
	struct member *const *members;
	size_t count;
	/* Whether a member needs the work. NULL means that all do. */
	bool (*is_due)(const struct member *member);
	/* Does the work on members[index], and fences its own stores. Return: 0, or a refusal. */
	int (*work)(struct crew *crew, size_t index, void *arg);
	void *arg;
	const struct topology *topology; /* NULL: the caller does all the work, in order */

	pmraid_progress_fn *progress; /* runs only on the caller's thread; may be NULL */
	void *progress_arg;
	uint64_t total_bytes;
	/* If not NULL, `progress` waits until this holds of each member that a thread is at. */
	bool (*may_report)(const struct member *member);
};

/*
 * Returns when all the threads have ended. The caller does the work of those that cannot be had,
 * from where it is.
 * Return: 0, or the first refusal, with its message.
 */
int crew_run(const struct chore *chore);

/* Counts bytes as done. Return: false if the work has failed on another member, and should stop. */
bool crew_advance(struct crew *crew, uint64_t bytes);

#endif
