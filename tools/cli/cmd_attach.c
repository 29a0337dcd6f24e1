/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid attach: give a mirror a further copy. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "message.h"
#include "newfile.h"
#include "repair.h"
#include "report.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static bool force, resumed;

static const struct cli_option options[] = {
	VALUE_OPTION("with", "MEMBER", parse_new_member, (void *)&repair.member,
		     "the new copy; a file that does not exist is made"),
	JOIN_FORCE_OPTION(&force),
	REPAIR_OPTIONS(repair),
	{ 0 },
};

/* The last slot of the zone that has widened, or PMRAID_NO_SLOT. */
static unsigned find_new_slot(const unsigned widths[], const struct description *volume)
{
	for (unsigned i = 0; i < volume->info.zone_count; i++)
		if (volume->zones[i].member_count > widths[i])
			return volume->zones[i].first_slot + volume->zones[i].member_count - 1;
	return PMRAID_NO_SLOT;
}

/* The slot that an earlier attach left to be filled. A URI may be recorded in another spelling. */
static unsigned find_resumed_slot(const struct description *volume)
{
	unsigned likeliest = volume->info.member_count - 1;

	if (repair.resumed_slot <= likeliest)
		return repair.resumed_slot;
	for (unsigned slot = 0; slot < volume->info.member_count; slot++) {
		const struct pmraid_member_info *member = &volume->members[slot];

		if (!strcmp(member->path, repair.member))
			return slot;
		if (member->state == PMRAID_MEMBER_REBUILDING)
			likeliest = slot;
	}
	return likeliest;
}

/* Whether the member is being rebuilt to take the place of one that works. */
static bool is_a_replacement(const char *const members[], size_t count)
{
	unsigned slot = repair_slot_being_filled_on(repair.member);
	struct description *volume = slot == PMRAID_NO_SLOT ? NULL : repair_inspect(members, count);
	bool replaces = volume && slot < volume->info.member_count &&
			volume->members[slot].state == PMRAID_MEMBER_ACTIVE;

	free(volume);
	return replaces;
}

static bool attach(bool replacement, unsigned *slot)
{
	unsigned widths[PMRAID_MAX_MEMBERS] = { 0 };
	int err;

	for (unsigned i = 0; i < repair.volume->info.zone_count; i++)
		widths[i] = repair.volume->zones[i].member_count;
	err = pmraid_attach(repair.vol, repair.member, force ? PMRAID_JOIN_FORCE : 0);
	/* A replacement that the open has finished is no further copy. */
	if (replacement ? !repair_check(err) : !repair_check_join(&repair, err))
		return false;
	/* The new member is announced first, since an interrupted rebuild needs it too. */
	repair_announce_joiner(&repair, repair.member);
	if (!repair_refresh(&repair))
		return false;
	*slot = find_new_slot(widths, repair.volume);
	resumed = *slot == PMRAID_NO_SLOT;
	if (resumed)
		*slot = find_resumed_slot(repair.volume);
	if (repair_await_slot(&repair, *slot))
		return true;
	if (*slot < repair.volume->info.member_count &&
	    repair.volume->members[*slot].state == PMRAID_MEMBER_FAILED)
		complain("slot %u stays, as failed; fill it with 'pmraid replace', or drop it with "
			 "'pmraid detach'",
			 *slot);
	return false;
}

static void note_narrower_zones(const struct description *volume, unsigned zone)
{
	for (unsigned other = 0; other < volume->info.zone_count; other++)
		if (volume->zones[other].member_count < volume->zones[zone].member_count)
			complain("note: zone %u has only %u copies; attach another member for it",
				 other, volume->zones[other].member_count);
}

static bool report(unsigned slot)
{
	const struct pmraid_member_info *member = &repair.volume->members[slot];
	unsigned copies = repair.volume->zones[member->zone].member_count;
	struct json_object *object = repair.json ? report_object() : NULL;
	bool lost = repair.volume->info.lost_bytes;

	note_narrower_zones(repair.volume, member->zone);
	if (object) {
		report_add_number(object, "slot", slot);
		report_add_string(object, "path", member->path);
		report_add_number(object, "copies", copies);
		report_add_number(object, "copied_bytes", repair.progress.copied_bytes);
	} else {
		report_field("Attached", "%s as slot %u", member->path, slot);
		if (!resumed && slot + 1 < repair.volume->info.member_count)
			report_field("Renumbered", "the later slots have moved up by one");
		report_field("Copies", "%u", copies);
		report_field("Copied", "%s", size_short(repair.progress.copied_bytes).text);
	}
	return repair_report(&repair, object) && !lost;
}

static int run(const char *const members[], size_t count)
{
	unsigned slot = 0;
	bool replacement, ok;

	if (!repair.member) {
		complain("--with is missing; give --with MEMBER");
		return STATUS_USAGE;
	}
	replacement = is_a_replacement(members, count);
	ok = repair_begin_join(&repair, members, count) && attach(replacement, &slot);
	ok = repair_end(&repair) && ok;
	return ok && report(slot) ? STATUS_OK : STATUS_FAILED;
}

const struct command attach_command = {
	.name = "attach",
	.summary = "add a copy to a mirror",
	.operands = "VOLUME",
	.description = "Add a copy, local or remote, to a volume of level 1, and return when it is "
		       "whole.\n"
		       "An interrupted attach resumes. The exit status is 1 if the volume has lost "
		       "data.\n",
	.examples = "  pmraid attach --with /dev/shm/demo/c /dev/shm/demo\n"
		    "  pmraid attach --with nbd://standby --rate 500M name=journal\n",
	.options = options,
	.check = stray_check,
	.run = run,
};
