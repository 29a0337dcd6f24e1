/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid replace: fill another member for a slot. */
#include <errno.h>

#include "command.h"
#include "history.h"
#include "message.h"
#include "newfile.h"
#include "repair.h"
#include "report.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static struct {
	unsigned slot;
	bool force;
} settings = { .slot = PMRAID_NO_SLOT };

static const struct cli_option options[] = {
	SLOT_OPTION(&settings.slot),
	VALUE_OPTION("with", "MEMBER", parse_new_member, (void *)&repair.member,
		     "the new member; a file that does not exist is made"),
	JOIN_FORCE_OPTION(&settings.force),
	REPAIR_OPTIONS(repair),
	{ 0 },
};

static bool replace(void)
{
	unsigned flags = settings.force ? PMRAID_JOIN_FORCE : 0;
	int err;

	if (!repair_has_slot(&repair, settings.slot))
		return false;
	history_warn_of_mismatch(repair.volume,
				 "the new member may get wrong bytes there (keep the old one)");
	err = pmraid_replace(repair.vol, settings.slot, repair.member, flags);
	if (!repair_check_join(&repair, err)) {
		if (err == -EBUSY && repair.live &&
		    repair.volume->members[settings.slot].primary_bytes)
			complain(
				"note: a primary cannot be replaced under the application's map, "
				"so stop the application first. If that cannot wait, 'pmraid fail' "
				"the slot, which revokes the map");
		return false;
	}
	/* The new member is announced first, since an interrupted rebuild needs it too. */
	repair_announce_joiner(&repair, repair.member);
	return repair_await_slot(&repair, settings.slot);
}

static bool report(void)
{
	const char *path = repair.volume->members[settings.slot].path;
	struct json_object *object = repair.json ? report_object() : NULL;
	bool lost = repair.volume->info.lost_bytes;

	if (object) {
		report_add_number(object, "slot", settings.slot);
		report_add_string(object, "path", path);
		report_add_number(object, "copied_bytes", repair.progress.copied_bytes);
	} else {
		report_field("Replaced", "slot %u with %s", settings.slot, path);
		report_field("Copied", "%s", size_short(repair.progress.copied_bytes).text);
	}
	return repair_report(&repair, object) && !lost;
}

static int run(const char *const members[], size_t count)
{
	bool ok;

	if (settings.slot == PMRAID_NO_SLOT || !repair.member) {
		complain("%s is missing; give --slot N --with MEMBER",
			 settings.slot == PMRAID_NO_SLOT ? "--slot" : "--with");
		return STATUS_USAGE;
	}
	ok = repair_begin_join(&repair, members, count) && replace();
	ok = repair_end(&repair) && ok;
	return ok && report() ? STATUS_OK : STATUS_FAILED;
}

const struct command replace_command = {
	.name = "replace",
	.summary = "rebuild a slot on another member",
	.operands = "VOLUME",
	.description =
		"Fill another member for a slot, and return when it is rebuilt. A member that\n"
		"still works stays in use until then. An interrupted rebuild resumes. The\n"
		"exit status is 1 if the volume has lost data.\n",
	.examples = "  pmraid replace --slot 1 --with /dev/shm/demo/d /dev/shm/demo\n"
		    "  pmraid replace --slot 0 --with /dev/dax3.0 --rate 500M --degraded "
		    "name=journal\n",
	.options = options,
	.check = stray_check,
	.run = run,
};
