/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid detach: take a copy out of a mirror. */
#include "command.h"
#include "message.h"
#include "repair.h"
#include "report.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static unsigned slot = PMRAID_NO_SLOT;

static const struct cli_option options[] = {
	SLOT_OPTION(&slot),
	DEGRADED_OPTION(&repair.degraded),
	TIMEOUT_OPTION,
	JSON_OPTION(&repair.json),
	{ 0 },
};

static bool detach(struct pmraid_member_info *gone)
{
	if (!repair_has_slot(&repair, slot))
		return false;
	*gone = repair.volume->members[slot];
	return repair_check(pmraid_detach(repair.vol, slot)) && repair_refresh(&repair);
}

static bool report(const struct pmraid_member_info *gone)
{
	unsigned copies = repair.volume->zones[gone->zone].member_count;
	struct json_object *object = repair.json ? report_object() : NULL;
	const char *path = gone->path[0] ? gone->path : NULL;

	if (object) {
		report_add_number(object, "slot", slot);
		report_add_string(object, "path", path);
		report_add_number(object, "copies", copies);
	} else {
		report_field("Detached", "slot %u%s%s", slot, path ? ", " : "", gone->path);
		if (slot < repair.volume->info.member_count)
			report_field("Renumbered", "the later slots have moved down by one");
		report_field("Copies", "%u", copies);
	}
	if (path)
		complain(
			"note: %s still holds the data, but no longer opens as part of the volume; "
			"'pmraid wipe' frees it",
			path);
	return repair_report(&repair, object);
}

static int run(const char *const members[], size_t count)
{
	static struct pmraid_member_info gone;
	bool ok;

	if (slot == PMRAID_NO_SLOT) {
		complain("--slot is missing; give --slot N, as 'pmraid detail' shows it");
		return STATUS_USAGE;
	}
	ok = repair_begin(&repair, members, count) && detach(&gone);
	ok = repair_end(&repair) && ok;
	return ok && report(&gone) ? STATUS_OK : STATUS_FAILED;
}

const struct command detach_command = {
	.name = "detach",
	.summary = "take a copy out of a mirror",
	.operands = "VOLUME",
	.description =
		"Drop a slot of a volume of level 1, but never below two copies. The later slots\n"
		"move down by one.\n",
	.examples = "  pmraid detach --slot 2 /dev/shm/demo\n",
	.options = options,
	.check = stray_check,
	.run = run,
};
