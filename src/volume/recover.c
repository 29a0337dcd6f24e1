/* SPDX-License-Identifier: BSD-3-Clause */
/* Recovery after a crash. It reads the logs and the rows that they name, and nothing else. */
#include <stdlib.h>

#include "group/log.h"
#include "volume/settle.h"
#include "volume/write.h"

/* Without its log a member may disagree with the others anywhere. */
static void give_up_on(const struct roster *roster, uint64_t positions)
{
	unsigned position;

	for_each_bit (position, positions)
		damage_kill(&roster->holder[position]->damage, "has a log that cannot be read");
}

/* Losing a member changes what the records mean, so it takes another pass. */
static int mend_group(struct pmraid *vol, struct recovery *recovery)
{
	int rc;

	do {
		log_recover(recovery);
		give_up_on(recovery->roster, recovery->unreadable);
		rc = settle_members(vol, recovery->group);
	} while (!rc && group_roster(recovery->group) != recovery->roster);
	return rc;
}

static int mend_groups(struct pmraid *vol)
{
	struct recovery *recovery = malloc(sizeof(*recovery));
	int rc = 0;

	if (!recovery)
		return no_memory();
	for (unsigned i = 0; !rc && i < vol->group_count; i++) {
		recovery->group = &vol->groups[i];
		rc = mend_group(vol, recovery);
	}
	free(recovery);
	return rc;
}

int volume_recover(struct pmraid *vol)
{
	/* Absent members are recorded as failed first: they are about to fall behind. */
	int rc = volume_admit(vol, ALLOW_WRITES);

	if (!rc)
		rc = mend_groups(vol);
	for (unsigned i = 0; !rc && i < vol->group_count; i++) {
		struct group *group = &vol->groups[i];
		const struct roster *roster = group_roster(group);
		uint64_t unreadable = 0;

		rc = replay_lanes(vol, group, &unreadable);
		give_up_on(roster, unreadable);
		if (!rc)
			rc = settle_members(vol, group);
	}
	return rc;
}
