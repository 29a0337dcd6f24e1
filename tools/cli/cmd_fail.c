/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid fail: stop using a member. */
#include <string.h>

#include "command.h"
#include "maps.h"
#include "message.h"
#include "repair.h"
#include "report.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static unsigned slot = PMRAID_NO_SLOT;

static const struct cli_option options[] = {
	SLOT_OPTION(&slot),
	REPAIR_OPTIONS(repair),
	{ 0 },
};

static bool fail_slot(struct pmraid_member_info *before)
{
	if (!repair_has_slot(&repair, slot))
		return false;
	*before = repair.volume->members[slot];
	repair.known_out |= UINT64_C(1) << slot;
	repair.called_off = before->rebuilding_path[0] && before->state != PMRAID_MEMBER_ACTIVE;
	if (!repair_check(pmraid_fail(repair.vol, slot)))
		return false;
	maps_explain_failure(before, repair.live);
	return repair_finish_rebuilds(&repair);
}

/* The spare that has the slot, or is being filled for it; NULL if there is none. */
static const char *successor(const struct pmraid_member_info *before)
{
	const struct pmraid_member_info *after = &repair.volume->members[slot];

	if (after->rebuilding_path[0])
		return after->rebuilding_path;
	if (after->state == PMRAID_MEMBER_ACTIVE && strcmp(after->uuid, before->uuid))
		return after->path;
	return NULL;
}

static bool report(const struct pmraid_member_info *before)
{
	const char *path = repair.called_off ? before->rebuilding_path : before->path;
	struct json_object *object = repair.json ? report_object() : NULL;
	const char *spare = successor(before);
	bool lost = repair_met_loss(&repair);

	if (object) {
		report_add_number(object, "slot", slot);
		report_add_string(object, "path", path[0] ? path : NULL);
		report_add_string(object, "spare", spare);
		report_add_number(object, "primary_bytes", before->primary_bytes);
	} else {
		report_field("Failed", "slot %u, %s", slot, path[0] ? path : "which is absent");
		if (spare)
			report_field("Spare", "%s takes its place", spare);
	}
	if (is_uri(path) && !spare)
		complain("note: a later open that is given %s brings it back; leave it out to keep "
			 "it failed",
			 path);
	return repair_report(&repair, object) && !lost;
}

static int run(const char *const members[], size_t count)
{
	struct pmraid_member_info before = { 0 };
	bool ok;

	if (slot == PMRAID_NO_SLOT) {
		complain("--slot is missing; 'pmraid detail' shows the slots");
		return STATUS_USAGE;
	}
	ok = repair_begin(&repair, members, count) && fail_slot(&before);
	ok = repair_end(&repair) && ok;
	return ok && report(&before) ? STATUS_OK : STATUS_FAILED;
}

const struct command fail_command = {
	.name = "fail",
	.summary = "stop using a member",
	.operands = "VOLUME",
	.description =
		"Stop using the member in a slot, unless the volume cannot do without it. A spare\n"
		"takes its place by itself. To swap a member that still works, 'pmraid replace'\n"
		"alone is safer: it keeps the redundancy. Failing a member that 'pmraid detail'\n"
		"calls a primary revokes the application's writable map, as a power cut would.\n",
	.examples = "  pmraid fail --slot 1 /dev/shm/demo\n",
	.options = options,
	.check = stray_check,
	.run = run,
};
