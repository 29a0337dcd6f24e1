/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid re-add: bring failed members back into their slots. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "interrupt.h"
#include "message.h"
#include "repair.h"
#include "report.h"
#include "stray.h"
#include "survey.h"

static struct repair repair = REPAIR_DEFAULTS;
static struct {
	bool force;
} settings;

static const struct cli_option options[] = {
	VALUE_OPTION("member", "MEMBER", parse_string, (void *)&repair.member,
		     "which one (default: every failed member that is present)"),
	SWITCH_OPTION("force", &settings.force,
		      "take it even if it was written on its own, and lose that"),
	REPAIR_OPTIONS(repair),
	{ 0 },
};

static struct {
	uint64_t slots;
	uint64_t copied_bytes[PMRAID_MAX_MEMBERS];
} readded;

/* The slot that uses @uri or is being filled on it, as last seen; else PMRAID_NO_SLOT. */
static unsigned slot_of_uri(const char *uri)
{
	for (unsigned slot = 0; slot < repair.volume->info.member_count; slot++) {
		const struct pmraid_member_info *member = &repair.volume->members[slot];

		if (!strcmp(member->rebuilding_path, uri) ||
		    (member->state == PMRAID_MEMBER_ACTIVE && !strcmp(member->path, uri)))
			return slot;
	}
	return PMRAID_NO_SLOT;
}

/* Finds the slot of a member that has just been re-added. */
static bool find_slot(const char *member, unsigned *slot)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	if (!repair_refresh(&repair))
		return false;
	*slot = slot_of_uri(member);
	if (*slot != PMRAID_NO_SLOT)
		return true;
	if (!repair_check(pmraid_examine(member, &found)))
		return false;
	*slot = found.slot;
	return repair_has_slot(&repair, *slot);
}

static bool await_return(unsigned slot)
{
	if (!repair_await_slot(&repair, slot))
		return false;
	readded.slots |= UINT64_C(1) << slot;
	readded.copied_bytes[slot] = repair.progress.copied_bytes;
	return true;
}

static bool readd(const char *member)
{
	int err = pmraid_readd(repair.vol, member, settings.force ? PMRAID_JOIN_FORCE : 0);
	unsigned slot;

	if (!repair_check_join(&repair, err) || !find_slot(member, &slot))
		return false;
	repair_announce_joiner(&repair, member);
	return await_return(slot);
}

/* Re-adds the URIs. Only the library can tell a URI's slot, as its server may admit one client. */
static bool readd_uris(void)
{
	bool ok = true;

	for (size_t i = 0; i < repair.operand_count && !interrupted(); i++) {
		const char *uri = repair.operands[i];
		unsigned slot;

		if (!is_uri(uri) || !description_inactive_slots(repair.volume))
			continue;
		slot = slot_of_uri(uri);
		if (slot == PMRAID_NO_SLOT)
			ok = readd(uri) && ok;
		else if (repair.volume->members[slot].state != PMRAID_MEMBER_ACTIVE)
			ok = await_return(slot) && ok;
	}
	return ok;
}

/* An application knows nothing of a member that came back after it opened the volume. */
static bool look_for(const struct pmraid_member_info *member, struct pmraid_examination *found)
{
	size_t count;
	struct pmraid_examination *all =
		survey_local_members(repair.operands, repair.operand_count, &count);
	bool present = member->path[0] && !is_uri(member->path) &&
		       !pmraid_examine(member->path, found) &&
		       !strcmp(found->member_uuid, member->uuid);

	for (size_t i = 0; !present && i < count; i++) {
		*found = all[i];
		present = !strcmp(found->member_uuid, member->uuid);
	}
	free(all);
	return present;
}

/* @path is in the volume's description, which a re-add takes anew. */
static bool readd_at(const char *path)
{
	char *copy = must_have(strdup(path));
	bool ok = readd(copy);

	free(copy);
	return ok;
}

static bool readd_all(void)
{
	uint64_t absent = 0;
	bool ok = readd_uris();

	for (unsigned slot = 0; slot < repair.volume->info.member_count && !interrupted(); slot++) {
		const struct pmraid_member_info *member = &repair.volume->members[slot];
		struct pmraid_examination found = { .sz = sizeof(found) };

		if (member->state == PMRAID_MEMBER_ACTIVE || member->rebuilding_path[0])
			continue;
		if (is_uri(member->path) && !repair_is_operand_uri(&repair, member->path))
			ok = readd_at(member->path) && ok;
		else if (!look_for(member, &found))
			absent |= UINT64_C(1) << slot;
		else if (!readd(found.path))
			ok = false;
	}
	if (interrupted())
		return false;
	if (absent)
		complain("no member was found for %s; name one with --member, or use 'pmraid "
			 "replace'",
			 slots_text(absent).text);
	return ok && (readded.slots || !absent) && repair_finish_rebuilds(&repair);
}

static void report_slot(struct json_object *array, unsigned slot)
{
	const struct pmraid_member_info *member = &repair.volume->members[slot];
	struct json_object *object;

	if (!array) {
		report_field("Re-added", "slot %u, %s: copied %s of %s", slot, member->path,
			     size_short(readded.copied_bytes[slot]).text,
			     size_short(member->data_bytes).text);
		return;
	}
	object = report_object();
	report_add_number(object, "slot", slot);
	report_add_string(object, "path", member->path);
	report_add_number(object, "copied_bytes", readded.copied_bytes[slot]);
	report_append(array, object);
}

static bool report(void)
{
	struct json_object *object = repair.json ? report_object() : NULL;
	struct json_object *array = repair.json ? report_array() : NULL;
	bool lost = repair.volume->info.lost_bytes;

	for (uint64_t left = readded.slots; left; left &= left - 1)
		report_slot(array, (unsigned)__builtin_ctzll(left));
	if (object)
		report_add(object, "readded", array);
	else if (!readded.slots)
		report_field("Re-added", "nothing to do: no member has failed");
	return repair_report(&repair, object) && !lost;
}

static int run(const char *const members[], size_t count)
{
	bool ok = repair_begin_join(&repair, members, count) &&
		  (repair.member ? readd(repair.member) : readd_all());

	ok = repair_end(&repair) && ok;
	return ok && report() ? STATUS_OK : STATUS_FAILED;
}

const struct command readd_command = {
	.name = "re-add",
	.summary = "bring a failed member back, copying what it missed",
	.operands = "VOLUME",
	.description =
		"Bring failed members back into their slots, and return when they are rebuilt.\n"
		"One that was absent, or failed by 'pmraid fail', gets only what it missed.\n",
	.examples = "  pmraid re-add /dev/shm/demo\n"
		    "  pmraid re-add --member /dev/dax1.0 name=journal\n",
	.options = options,
	.check = stray_check,
	.run = run,
};
