/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid scrub: check that copies and parity agree, and judge the volume in the exit status. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "message.h"
#include "mismatches.h"
#include "repair.h"
#include "report.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static struct {
	bool repair, cancel;
	uint64_t trusted;
} settings;
static struct mismatches mismatches;

static bool add_slot(const char *option, const char *text, size_t len, uint64_t *slots)
{
	char *word = must_have(strndup(text, len));
	unsigned slot = 0;
	bool ok = parse_slot(option, word, &slot);

	free(word);
	if (ok && *slots >> slot & 1) {
		complain("--%s names slot %u twice; was another meant?", option, slot);
		return false;
	}
	*slots |= (uint64_t)ok << slot;
	return ok;
}

static bool parse_slots(const char *option, const char *text, void *target)
{
	for (const char *rest = text;; rest++) {
		size_t len = strcspn(rest, ",");

		if (!len) {
			complain("--%s: '%s' lacks a slot; give a list without spaces, such as 0,2",
				 option, text);
			return false;
		}
		if (!add_slot(option, rest, len, target))
			return false;
		rest += len;
		if (!*rest)
			return true;
	}
}

static const struct cli_option options[] = {
	SWITCH_OPTION("repair", &settings.repair, "rewrite what is wrong"),
	VALUE_OPTION("trust", "SLOTS", parse_slots, &settings.trusted,
		     "with --repair: the slots that are right, as 1 or 0,2"),
	SWITCH_OPTION("cancel", &settings.cancel, "end the scrub that is running"),
	REPAIR_OPTIONS(repair),
	{ 0 },
};

static void print_members(const char *label, uint64_t slots, const char *remark)
{
	for (; slots; slots &= slots - 1) {
		int slot = __builtin_ctzll(slots);

		report_field(label, "slot %d, %s%s", slot, repair.volume->members[slot].path,
			     remark);
	}
}

static uint64_t unrepaired_superblocks(const struct pmraid_progress *found)
{
	return found->damaged_superblock_slots & ~found->repaired_superblock_slots;
}

static void print_findings(const struct pmraid_progress *found)
{
	uint64_t by_checksum = mismatches_slots(&mismatches, PMRAID_VERDICT_CHECKSUM);

	if (!found->mismatched_bytes)
		report_field("Mismatched", "nothing");
	else
		report_field("Mismatched", "%s", size_exact(found->mismatched_bytes).text);
	if (found->skipped_bytes)
		report_field("Not compared", "%s, being mapped for stores; it was only read",
			     size_exact(found->skipped_bytes).text);
	mismatches_print(&mismatches);
	print_members("Wrong", found->wrong_slots & by_checksum, ": it failed its checksums");
	print_members("Wrong", found->wrong_slots & ~by_checksum, ": the others prove it");
	print_members("Suspect", found->suspect_slots, ": taken to be wrong, without proof");
	print_members("Trusted", found->trusted_slots, "");
	if (found->repaired_bytes)
		report_field("Repaired", "%s", size_exact(found->repaired_bytes).text);
	else if (found->mismatched_bytes && settings.repair)
		report_field("Repaired", "nothing");
	else if (found->mismatched_bytes)
		report_field("Repaired", "nothing: --repair rewrites what is wrong or suspect%s",
			     found->suspect_slots ? "; add --trust if you know better" : "");
	mismatches_print_advice(&mismatches);
	print_members("Superblock", found->repaired_superblock_slots,
		      ": one of its two was damaged, and is repaired");
	print_members("Superblock", unrepaired_superblocks(found),
		      ": one of its two is damaged, and could not be repaired");
}

static struct json_object *findings_json(const struct pmraid_progress *found)
{
	struct json_object *object = report_object();

	report_add_number(object, "mismatched_bytes", found->mismatched_bytes);
	report_add_number(object, "repaired_bytes", found->repaired_bytes);
	report_add_number(object, "skipped_bytes", found->skipped_bytes);
	report_add_slots(object, "wrong_slots", found->wrong_slots);
	report_add_slots(object, "suspect_slots", found->suspect_slots);
	report_add_slots(object, "trusted_slots", found->trusted_slots);
	report_add_slots(object, "damaged_superblock_slots", found->damaged_superblock_slots);
	report_add_slots(object, "repaired_superblock_slots", found->repaired_superblock_slots);
	mismatches_add(object, &mismatches);
	return object;
}

static int judge(const struct pmraid_info *info, const struct pmraid_progress *found)
{
	if (info->state == PMRAID_STATE_FAILED)
		return STATUS_UNUSABLE;
	if (info->state != PMRAID_STATE_HEALTHY || info->lost_bytes ||
	    found->mismatched_bytes > found->repaired_bytes || unrepaired_superblocks(found))
		return STATUS_DEGRADED;
	return STATUS_OK;
}

/* An open without --degraded stops at the first absent member, however many more there are. */
static int status_of_unopened(const char *const members[], size_t count, int err)
{
	struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid *vol;
	bool failed;

	if (err != -ENXIO || open_with_timeout(&vol, members, count, &opts))
		return status_of_refusal(err);
	failed = !pmraid_get_info(vol, &info) && info.state == PMRAID_STATE_FAILED;
	pmraid_close(vol);
	return failed ? STATUS_UNUSABLE : STATUS_UNKNOWN;
}

static int scrub(const char *const members[], size_t count)
{
	const struct pmraid_scrub_opts opts = { .sz = sizeof(opts),
						.flags = settings.repair ? PMRAID_SCRUB_REPAIR : 0,
						.trusted_slots = settings.trusted };
	bool ok = repair_begin(&repair, members, count) &&
		  repair_check(pmraid_scrub_start(repair.vol, &opts)) &&
		  repair_await_scrub(&repair) &&
		  mismatches_fetch(&mismatches, repair.vol, &repair.progress);
	int status;

	ok = repair_end(&repair) && ok;
	if (!repair.volume)
		return status_of_unopened(members, count, repair.open_error);
	status = judge(&repair.volume->info, &repair.progress);
	if (!ok)
		return status == STATUS_UNUSABLE ? status : STATUS_UNKNOWN;
	if (!repair.json)
		print_findings(&repair.progress);
	ok = repair_report(&repair, repair.json ? findings_json(&repair.progress) : NULL);
	return ok ? status : STATUS_UNKNOWN;
}

static int cancel(const char *const members[], size_t count)
{
	struct json_object *object = NULL;
	bool ok = repair_begin(&repair, members, count);
	bool running = ok && repair.volume->progress.activity == PMRAID_ACTIVITY_SCRUB;
	bool was_cancelled = ok && repair.volume->progress.error == -ECANCELED;

	ok = ok && repair_check(pmraid_scrub_cancel(repair.vol)) && repair_finish_rebuilds(&repair);
	if (!repair_end(&repair) || !ok)
		return STATUS_FAILED;
	/* A scrub that waits behind a rebuild or a resync shows only by its end. */
	running |= !was_cancelled && repair.volume->progress.error == -ECANCELED;
	if (repair.json) {
		object = report_object();
		report_add_bool(object, "cancelled", running);
	} else {
		report_field("Scrub", running ? "cancelled" : "none was running");
	}
	return repair_report(&repair, object) ? STATUS_OK : STATUS_FAILED;
}

/* In "--trust 0 1" the 1 would be taken for a member, and its slot might be rewritten. */
static bool check_split_trust(const char *const members[], size_t count)
{
	for (size_t i = 0; settings.trusted && i < count; i++) {
		if (members[i][strspn(members[i], "0123456789,")] || !access(members[i], F_OK))
			continue;
		complain("'%s' is not a member; join the slots of --trust with commas alone",
			 members[i]);
		return false;
	}
	return true;
}

static bool check(const char *const members[], size_t count)
{
	return check_split_trust(members, count) && stray_check(members, count);
}

static int run(const char *const members[], size_t count)
{
	if (settings.cancel &&
	    (settings.repair || settings.trusted || repair.rate != RATE_UNCHANGED)) {
		complain("--cancel starts no scrub; leave out %s", settings.repair    ? "--repair"
								   : settings.trusted ? "--trust"
										      : "--rate");
		return STATUS_USAGE;
	}
	if (settings.trusted && !settings.repair) {
		complain("--trust only decides what a repair rewrites; add --repair, or leave it "
			 "out");
		return STATUS_USAGE;
	}
	return settings.cancel ? cancel(members, count) : scrub(members, count);
}

const struct command scrub_command = {
	.name = "scrub",
	.summary = "check that copies and parity agree",
	.operands = "VOLUME",
	.description =
		"Read every member, and check that copies and parity agree. The exit status is 0\n"
		"if the volume is healthy or all was repaired, 1 if it is degraded, mismatched or\n"
		"has lost data, 2 if unusable, 4 if the scrub did not finish. The members keep\n"
		"the time and the result, for 'pmraid status' and 'pmraid detail'.\n",
	.examples = "  pmraid scrub /dev/shm/demo\n"
		    "  pmraid scrub --repair --rate 200M name=journal\n"
		    "  pmraid scrub --repair --trust 1 name=mirror\n",
	.options = options,
	.check = check,
	.run = run,
};
