/* SPDX-License-Identifier: BSD-3-Clause */
/* Recovery after a crash. It reads the logs and the rows that they name, and nothing else. */
#include <stdlib.h>

#include "group/log.h"
#include "group/mirror_round.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "io/write.h"
#include "member/nbd/link.h"
#include "meta/health.h"

static int replay_group(struct pmraid *vol, struct recovery *recovery)
{
	int rc;

	log_rewrite_unflushed(recovery->group);
	/* Losing a member changes what the records mean, so that takes another pass. */
	do {
		log_recover(recovery);
		rc = fail_unreadable_logs(vol, recovery->group, recovery->unreadable);
	} while (!rc && group_members(recovery->group) != recovery->set);
	vol->recovery.records += recovery->records;
	if (!rc)
		rc = write_back_group(vol, recovery->group);
	/* These go first: the repair of another block could overwrite their records. */
	for (unsigned cell = 0; !rc && cell < LOG_CELLS; cell++)
		if (recovery->repairs[cell].len)
			(void)heal_span(vol, recovery->group, recovery->repairs[cell]);
	/* A block that could not be read was not mended, so it must not be believed later. */
	return rc ? rc : heal_group(vol, recovery->group);
}

static int replay_groups(struct pmraid *vol)
{
	struct recovery *recovery = malloc(sizeof(*recovery));
	int rc = 0;

	if (!recovery)
		return no_memory();
	for (unsigned i = 0; !rc && i < vol->group_count; i++) {
		recovery->group = &vol->groups[i];
		rc = replay_group(vol, recovery);
	}
	free(recovery);
	return rc;
}

static uint64_t failed_slots(const struct state *state)
{
	uint64_t failed = 0;

	for (unsigned slot = 0; slot < state->slot_count; slot++)
		failed |= state->slots[slot].failed ? bit(slot) : 0;
	return failed;
}

static void await_late_writes(const struct pmraid *vol)
{
	for (unsigned i = 0; i < vol->group_count; i++) {
		const struct member_set *set = group_members(&vol->groups[i]);

		for (unsigned m = 0; m < set->count; m++)
			if (set->all[m]->link)
				link_outwait(set->all[m]->link, NULL);
	}
}

int volume_recover(struct pmraid *vol)
{
	uint64_t failed = failed_slots(&vol->state);
	uint64_t start = monotonic_ns();
	bool crashed = vol->state.in_use;
	int rc = meta_reserve_space(vol);

	if (rc)
		return rc;
	if (crashed)
		await_late_writes(vol);
	/* Absent members are recorded as failed first: they are about to fall behind. */
	if (crashed)
		rc = health_check_shutdowns(vol);
	if (!rc && (crashed || vol->loser_count))
		rc = meta_admit(vol, ALLOW_WRITES);
	if (!rc && crashed)
		rc = replay_groups(vol);
	for (unsigned i = 0; !rc && crashed && i < vol->group_count; i++)
		rc = replay_lanes(vol, &vol->groups[i]);
	vol->recovery.done = crashed;
	vol->recovery.ns = crashed ? monotonic_ns() - start : 0;
	vol->recovery.dropped_slots = failed_slots(&vol->state) & ~failed;
	return rc;
}
