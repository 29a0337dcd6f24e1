/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files of a grow share: the plan, which grow.c carries out. */
#ifndef REPAIR_GROWTH_H
#define REPAIR_GROWTH_H

#include "format/shape_change.h"
#include "repair/repair.h"

struct growth {
	struct state state; /* as it is to be */
	struct shape_change change;
	struct geometry *geometry; /* of `state`; its groups have no members */
	bool appends;		   /* the members are new, and the grow's own until it ends */

	/* The members that get new space, which are in the last slots. */
	unsigned count;
	struct member *members[MAX_SLOTS];
	uint64_t zeros_from[MAX_SLOTS]; /* from here on, a member is known to be zeros */
	uint64_t start;			/* the member offset of the new space */
	uint64_t joins;			/* the repair's count when it was planned */

	uint64_t table_bytes; /* of a checksum table that is still to be moved; else 0 */
	unsigned member;      /* the index that it has got to */
	uint64_t offset;      /* and how far on that member, in the table or the new space */
	unsigned busy_pauses; /* that could not begin */
	uint64_t done_bytes, total_bytes;
};

/* Each fills in all that comes before `member`, except `geometry`. `state` is the committed one. */
int plan_lengthening(struct repair *repair, struct growth *growth, uint64_t member_bytes);
int plan_appending(struct repair *repair, struct growth *growth, const char *const paths[],
		   size_t count, uint64_t member_bytes, bool force);

/* Refuses unless the last zone has all its members, and none is being replaced. */
int check_last_zone_is_whole(const struct pmraid *vol);

/* Refuses if a spare that can take a slot of the last zone has fewer than @needed bytes. */
int check_spares_still_fit(struct pmraid *vol, uint64_t needed);

#endif
