/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid rename: change a volume's name or UUID. */
#include "command.h"
#include "message.h"
#include "namesake.h"
#include "repair.h"
#include "report.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static struct {
	const char *name;
	bool no_name, new_uuid;
} settings;

static const struct cli_option options[] = {
	VALUE_OPTION("name", "NAME", parse_string, (void *)&settings.name, "the new name"),
	SWITCH_OPTION("no-name", &settings.no_name, "take its name away"),
	SWITCH_OPTION("new-uuid", &settings.new_uuid,
		      "make a copy of a volume one of its own, which can live beside it"),
	DEGRADED_OPTION(&repair.degraded),
	TIMEOUT_OPTION,
	JSON_OPTION(&repair.json),
	{ 0 },
};

static bool change_names(struct pmraid_info *before)
{
	*before = repair.volume->info;
	return repair_check(pmraid_rename(repair.vol, settings.no_name ? "" : settings.name,
					  settings.new_uuid ? PMRAID_RENAME_NEW_UUID : 0)) &&
	       repair_refresh(&repair);
}

static void warn_of_consequences(const struct pmraid_info *before)
{
	uint64_t away = description_inactive_slots(repair.volume);

	namesake_warn(repair.volume);
	if (repair.live && (settings.new_uuid || before->name[0]))
		complain("note: if the application finds the volume by its old %s, change that "
			 "before it next opens it",
			 settings.new_uuid ? "name or UUID" : "name");
	if (settings.new_uuid && away)
		complain("note: %s: a member that is away now belongs to another volume; leave it "
			 "out of VOLUME, and of its directory, and use "
			 "'pmraid "
			 "replace', not 'pmraid re-add'",
			 slots_text(away).text);
}

static bool report(const struct pmraid_info *before)
{
	const struct pmraid_info *info = &repair.volume->info;
	struct json_object *object = repair.json ? report_object() : NULL;

	warn_of_consequences(before);
	if (object) {
		report_add_string(object, "name", info->name);
		report_add_string(object, "uuid", info->uuid);
		report_add_string(object, "old_name", before->name);
		report_add_string(object, "old_uuid", before->uuid);
	} else {
		report_field("Name", "%s", info->name[0] ? info->name : "(none)");
		report_field("UUID", "%s", info->uuid);
	}
	return repair_report(&repair, object);
}

static int run(const char *const members[], size_t count)
{
	struct pmraid_info before;
	bool ok;

	if (settings.name && settings.no_name) {
		complain("--name and --no-name contradict each other; keep one");
		return STATUS_USAGE;
	}
	if (!settings.name && !settings.no_name && !settings.new_uuid) {
		complain("nothing is to change; give --name NAME, --no-name or --new-uuid");
		return STATUS_USAGE;
	}
	ok = repair_begin(&repair, members, count) && change_names(&before);
	ok = repair_end(&repair) && ok;
	return ok && report(&before) ? STATUS_OK : STATUS_FAILED;
}

const struct command rename_command = {
	.name = "rename",
	.summary = "change a volume's name or UUID",
	.operands = "VOLUME",
	.description =
		"Change a volume's name. With --new-uuid, a copy of a volume's members becomes a\n"
		"volume of its own.\n",
	.examples = "  pmraid rename --name journal /dev/shm/demo\n"
		    "  pmraid rename --new-uuid --name test /dev/shm/clone\n",
	.options = options,
	.check = stray_check,
	.run = run,
};
