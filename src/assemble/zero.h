/* SPDX-License-Identifier: BSD-3-Clause */
/* Zeroing members that are in no volume, or are about to leave theirs. */
#ifndef ASSEMBLE_ZERO_H
#define ASSEMBLE_ZERO_H

#include "group/types.h"
#include "platform/topology.h"

struct zeroing {
	bool whole; /* else only the metadata and the last MiB */
	pmraid_progress_fn *progress;
	void *progress_arg;
	uint64_t claim; /* if not 0, a word that is stored first and not zeroed */
	/* If not NULL, the members are zeroed at once, each by a thread on its own node. */
	const struct topology *topology;
};

/* Zeroes members durably. New files are zero already, and are passed over. */
int zero_members(struct member *const members[], size_t count, const struct zeroing *how);

/* Durably gives a member of a new group the checksums of zeros, if the group has any. */
int zero_sums(const struct group *group, struct member *member);

/* Whether anything but zeros is in the first or the last MiB. */
bool member_holds_data(struct member *member);

/*
 * Whether a member bears this claim, so that whatever else it holds is left from a zeroing that was
 * cut short.
 */
bool member_is_claimed(struct member *member, uint64_t claim);

#endif
