/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid grow: use the room on larger members, or append a zone of new ones. */
#include <errno.h>

#include "command.h"
#include "interrupt.h"
#include "message.h"
#include "newfile.h"
#include "operand.h"
#include "repair.h"
#include "report.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static struct {
	const char *added[PMRAID_MAX_MEMBERS];
	size_t added_count;
	uint64_t member_bytes;
	bool force;
} settings;

/* The volume as it was. */
static struct pmraid_info before;

static bool parse_added(const char *option, const char *text, void *target)
{
	(void)target;
	if (settings.added_count < ARRAY_SIZE(settings.added))
		return parse_new_member(option, text,
					(void *)&settings.added[settings.added_count++]);
	complain("a volume has at most %d members; give fewer --%s", PMRAID_MAX_MEMBERS, option);
	return false;
}

static const struct cli_option options[] = {
	{ "add", "MEMBER", "a member of a new zone; give it once for each", parse_added, NULL, NULL,
	  true },
	SIZE_OPTION("size", parse_member_size, &settings.member_bytes,
		    "how much of each member to use; files are enlarged to it, or made"),
	JOIN_FORCE_OPTION(&settings.force),
	REPAIR_OPTIONS(repair),
	{ 0 },
};

/* In "--add a b VOLUME" b is part of VOLUME, and a zone of a alone could not be taken back. */
static bool check_none_lacks_its_option(void)
{
	const struct description *volume = repair.volume;
	const struct lineup lineup = { volume->members, volume->spares, volume->info.member_count,
				       volume->info.spare_count };

	for (size_t i = 0; repair.operand_count > 1 && i < repair.operand_count; i++) {
		const char *word = repair.operands[i];

		if (is_directory(word) || is_search(word) || !operand_why_unused(&lineup, word))
			continue;
		complain(
			"nothing is added: put --add before %s if it is a new member too, and else "
			"leave it out",
			word);
		return false;
	}
	return true;
}

static bool grow(void)
{
	const struct pmraid_grow_opts opts = {
		.sz = sizeof(opts),
		.flags = settings.force ? PMRAID_JOIN_FORCE : 0,
		.member_bytes = settings.member_bytes,
		.members = settings.added_count ? settings.added : NULL,
		.member_count = settings.added_count,
	};
	int err;

	before = repair.volume->info;
	if (settings.added_count && !check_none_lacks_its_option())
		return false;
	err = pmraid_grow(repair.vol, &opts);
	if (!repair_check(err)) {
		if (err == -EALREADY)
			complain("--size SIZE enlarges files, and an --add for each new member "
				 "appends a zone");
		return false;
	}
	/* The application's own list of members must have them by the time it next opens. */
	if (settings.added_count && repair.live)
		complain("note: once it has grown, the application cannot open the volume again "
			 "without the new members");
	if (!repair_await_grow(&repair)) {
		if (!interrupted())
			complain("'pmraid detail' shows whether it has grown; if not, run this "
				 "again");
		return false;
	}
	if (repair.volume->info.size_bytes == before.size_bytes) {
		complain("the volume keeps its size: %s", repair.progress.error
								  ? repair.progress.message
								  : "the grow was called off");
		return false;
	}
	for (size_t i = 0; i < settings.added_count; i++)
		repair_announce_joiner(&repair, settings.added[i]);
	return true;
}

/* Members that are larger than they need be, in zones that cannot use that. */
static void note_unused_room(const struct description *volume)
{
	unsigned last = volume->info.zone_count - 1;

	for (unsigned zone = 0; !settings.added_count && zone < last; zone++) {
		const struct pmraid_zone_info *info = &volume->zones[zone];
		bool all_larger = true;

		for (unsigned i = 0; i < info->member_count; i++) {
			const struct pmraid_member_info *member =
				&volume->members[info->first_slot + i];

			all_larger &= member->size_bytes / 10 * 9 >
				      member->data_offset + member->data_bytes;
		}
		if (all_larger || settings.member_bytes)
			complain("note: zone %u stays as it is, since only the last can lengthen",
				 zone);
	}
}

static bool report(void)
{
	const struct pmraid_info *info = &repair.volume->info;
	struct json_object *object = repair.json ? report_object() : NULL;
	uint64_t added = 0;

	for (unsigned slot = before.member_count; slot < info->member_count; slot++)
		added |= UINT64_C(1) << slot;
	note_unused_room(repair.volume);
	if (object) {
		report_add_number(object, "old_size_bytes", before.size_bytes);
		report_add_number(object, "size_bytes", info->size_bytes);
		report_add_slots(object, "added_slots", added);
	} else {
		report_field("Grown", "by %s",
			     size_short(info->size_bytes - before.size_bytes).text);
		report_field("Size", "%s", size_exact(info->size_bytes).text);
		if (added)
			report_field("Added", "%s", slots_text(added).text);
	}
	return repair_report(&repair, object);
}

static int run(const char *const members[], size_t count)
{
	bool ok = repair_begin(&repair, members, count) && grow();

	ok = repair_end(&repair) && ok;
	return ok && report() ? STATUS_OK : STATUS_FAILED;
}

const struct command grow_command = {
	.name = "grow",
	.summary = "make a volume larger",
	.operands = "VOLUME",
	.description =
		"Use the room on members that have become larger, or with --add append a zone of\n"
		"new members. It returns when the space, which reads as zeros, can be used. No\n"
		"byte moves, and a volume cannot shrink again.\n",
	.examples = "  pmraid grow --size 128M /dev/shm/demo\n"
		    "  pmraid grow --add /dev/dax2.0 --add /dev/dax3.0 name=journal\n",
	.options = options,
	.check = stray_check,
	.run = run,
};
