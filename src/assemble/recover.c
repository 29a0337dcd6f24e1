/* SPDX-License-Identifier: BSD-3-Clause */
/* Recovery after a crash. It reads the logs and the rows that they name, and nothing else. */
#include <stdlib.h>

#include "assemble/assemble.h"
#include "group/log.h"
#include "io/atomic.h"
#include "io/full_member.h"
#include "io/heal.h"
#include "meta/health.h"
#include "meta/query.h"
#include "meta/reserve.h"

static int replay_group(struct pmraid *vol, struct recovery *recovery,
			struct recovery_report *report)
{
	int rc;

	log_rewrite_unflushed(recovery->group);
	/* Losing a member changes what the records mean, so that takes another pass. */
	do {
		log_recover(recovery);
		rc = fail_unreadable_logs(vol, recovery->group, recovery->unreadable);
	} while (!rc && group_members(recovery->group) != recovery->set);
	report->records += recovery->records;
	if (!rc)
		rc = write_back_group(vol, recovery->group);
	/*
	 * Interrupted repairs go first: the repair of another block could overwrite their records.
	 */
	for (unsigned cell = 0; !rc && cell < LOG_CELLS; cell++)
		if (recovery->repairs[cell].len)
			(void)heal_span(vol, recovery->group, recovery->repairs[cell]);
	/* A block that could not be read was not replayed, so heal it before it is trusted. */
	return rc ? rc : heal_group(vol, recovery->group);
}

static int replay_groups(struct pmraid *vol, struct recovery_report *report)
{
	struct recovery *recovery = malloc(sizeof(*recovery));
	int rc = 0;

	if (!recovery)
		return no_memory();
	for (unsigned i = 0; !rc && i < vol->geometry->group_count; i++) {
		recovery->group = &vol->geometry->groups[i];
		rc = replay_group(vol, recovery, report);
	}
	free(recovery);
	return rc;
}

static void await_late_writes(const struct pmraid *vol)
{
	struct member_list members;

	volume_list_members(vol, &members);
	for (unsigned i = 0; i < members.count; i++)
		member_await_late_writes(members.at[i], NULL);
}

static int recover_from_crash(struct pmraid *vol, struct recovery_report *report)
{
	int rc;

	await_late_writes(vol);
	rc = meta_check_shutdowns(vol);
	/* This epoch records the absent members as failed: they are about to fall behind. */
	if (!rc)
		rc = meta_admit(vol, ALLOW_WRITES);
	if (!rc)
		rc = replay_groups(vol, report);
	for (unsigned i = 0; !rc && i < vol->geometry->group_count; i++)
		rc = replay_lanes(vol, &vol->geometry->groups[i], &report->batches);
	return rc;
}

int volume_recover(struct pmraid *vol)
{
	struct meta_summary before = meta_summary(vol);
	struct recovery_report report = { .done = before.in_use };
	uint64_t start = monotonic_ns();
	int rc = meta_reserve_space(vol);

	if (rc)
		return rc;
	if (before.in_use) {
		rc = recover_from_crash(vol, &report);
		report.ns = monotonic_ns() - start;
	} else if (before.split_brain) {
		rc = meta_admit(vol, ALLOW_WRITES); /* its epoch supersedes the losing side */
	}
	report.dropped_slots = meta_summary(vol).failed_slots & ~before.failed_slots;
	meta_note_recovery(vol, report);
	return rc;
}
