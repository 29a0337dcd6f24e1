/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid rename: change a volume's name or UUID. */
#include <stdlib.h>

#include "command.h"
#include "message.h"
#include "namesake.h"
#include "operand.h"
#include "repair.h"
#include "report.h"
#include "stray.h"
#include "survey.h"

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

static bool is_in_a_slot(const struct description *volume, const char *path)
{
	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];

		if ((member->state == PMRAID_MEMBER_ACTIVE && is_same_file(member->path, path)) ||
		    is_same_file(member->rebuilding_path, path))
			return true;
	}
	return false;
}

/*
 * Whatever else VOLUME names would keep the old UUID, and VOLUME would then not open. It may also
 * be the clone that was meant, beside one path of the original's.
 */
static bool check_all_will_change(void)
{
	size_t count;
	struct pmraid_examination *found =
		survey_local_members(repair.operands, repair.operand_count, &count);
	bool all = true;

	for (size_t i = 0; all && i < count; i++) {
		all = found[i].state == PMRAID_MEMBER_SPARE ||
		      is_in_a_slot(repair.volume, found[i].path);
		if (!all)
			complain("%s is not a working member, and would keep the old UUID; check "
				 "the "
				 "paths, or first re-add it, wipe it or move it away",
				 found[i].path);
	}
	free(found);
	return all;
}

static bool change_names(struct pmraid_info *before)
{
	*before = repair.volume->info;
	if (settings.new_uuid && !check_all_will_change())
		return false;
	return repair_check(pmraid_rename(repair.vol, settings.no_name ? "" : settings.name,
					  settings.new_uuid ? PMRAID_RENAME_NEW_UUID : 0)) &&
	       repair_refresh(&repair);
}

static void warn_of_consequences(const struct pmraid_info *before)
{
	uint64_t away = description_inactive_slots(repair.volume) &
			~description_rebuilding_slots(repair.volume);

	namesake_warn(repair.volume);
	if (repair.live && (settings.new_uuid || before->name[0]))
		complain("note: if the application finds the volume by its old %s, change that "
			 "before it next opens it",
			 settings.new_uuid ? "name or UUID" : "name");
	if (settings.new_uuid && away)
		complain("note: %s: a member that is away now belongs to another volume; use "
			 "'pmraid replace', not 'pmraid re-add'",
			 slots_text(away).text);
}

static void report_members_in(const struct pmraid_member_info *slot)
{
	if (slot->state == PMRAID_MEMBER_ACTIVE)
		report_field("Member", "%s", slot->path);
	if (slot->rebuilding_path[0])
		report_field("Member", "%s", slot->rebuilding_path);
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
		for (unsigned i = 0; settings.new_uuid && i < info->member_count; i++)
			report_members_in(&repair.volume->members[i]);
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
