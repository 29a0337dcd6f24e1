/* SPDX-License-Identifier: BSD-3-Clause */
#include "rescue.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "interrupt.h"
#include "message.h"
#include "operand.h"
#include "progress.h"
#include "report.h"
#include "text.h"
#include "timeout.h"

#define MOST_RANGES_SHOWN 16U

static const char *const use_names[] = {
	[PMRAID_RESCUE_UNUSED] = "unused",   [PMRAID_RESCUE_CURRENT] = "current",
	[PMRAID_RESCUE_WIPED] = "wiped",     [PMRAID_RESCUE_STALE] = "stale",
	[PMRAID_RESCUE_REBUILT] = "rebuilt",
};

bool rescue_check(const struct rescue *rescue)
{
	if (rescue->force || !(rescue->yes || rescue->save))
		return true;
	complain("--%s is for a rescue; add --force, or leave it out",
		 rescue->yes ? "yes" : "save");
	return false;
}

static void on_progress(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)arg;
	progress_update(done_bytes, total_bytes);
}

/* A directory may hold a link to the member. */
static bool is_in_directory(const char *path, const char *directory)
{
	DIR *listing = opendir(directory);
	bool found = false;

	for (const struct dirent *entry; listing && !found && (entry = readdir(listing));) {
		char name[PATH_MAX];

		found = snprintf(name, sizeof(name), "%s/%s", directory, entry->d_name) <
				(int)sizeof(name) &&
			is_same_file(name, path);
	}
	if (listing)
		closedir(listing);
	return found;
}

/* The library has matched any search. It may spell a URI its own way, so those are counted too. */
static bool gives_a_member(const struct pmraid_rescue *plan, const char *word, size_t uris)
{
	struct pmraid_rescue_member member = { .sz = sizeof(member) };

	for (unsigned i = 0; !pmraid_rescue_get_member(plan, i, &member); i++) {
		if (!member.epoch)
			continue;
		if (is_uri(word)
			    ? is_uri(member.path) && (!strcmp(word, member.path) || !--uris)
			    : is_same_file(word, member.path) || is_in_directory(member.path, word))
			return true;
	}
	return is_search(word);
}

/* A mistyped name would cost its slot for good. Return: false if nobody is there to see that. */
static bool check_words(const struct rescue *rescue, const struct pmraid_rescue *plan,
			const struct pmraid_rescue_info *info, const char *const words[],
			size_t count)
{
	size_t uris = 0;

	for (size_t i = 0; i < count; i++)
		uris += is_uri(words[i]);
	for (size_t i = 0; i < count; i++) {
		const char *why = !is_uri(words[i]) && access(words[i], F_OK) && errno == ENOENT
					  ? "does not exist"
					  : "gives no member";

		if (gives_a_member(plan, words[i], uris))
			continue;
		if (rescue->yes && info->empty_slots) {
			complain("%s %s, and %s would be failed for good, so nothing was changed; "
				 "correct it, or leave it out",
				 words[i], why, slots_text(info->empty_slots).text);
			return false;
		}
		complain("warning: %s %s, so the plan does without it", words[i], why);
	}
	return true;
}

static void print_members(const struct pmraid_rescue *plan)
{
	struct pmraid_rescue_member member = { .sz = sizeof(member) };

	for (unsigned i = 0; !pmraid_rescue_get_member(plan, i, &member); i++) {
		const char *label = member.use == PMRAID_RESCUE_UNUSED	  ? "Will not use"
				    : member.use == PMRAID_RESCUE_REBUILT ? "Will rebuild"
									  : "Will use";

		if (member.slot == PMRAID_NO_SLOT)
			report_field(label, "%s, which %s", member.path, member.message);
		else
			report_field(label, "%s (slot %u, epoch %" PRIu64 "), which %s",
				     member.path, member.slot, member.epoch, member.message);
	}
}

static void print_plan(const struct pmraid_rescue *plan, const struct pmraid_rescue_info *info)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };

	report_field("Rescue of", "%s%s%s, %s", info->name, *info->name ? ", " : "", info->uuid,
		     size_short(info->size_bytes).text);
	for (unsigned i = 0;
	     i < MOST_RANGES_SHOWN && !pmraid_rescue_next_lost(plan, lost.offset + lost.len, &lost);
	     i++)
		report_field("In doubt", "%s at offset %" PRIu64, size_exact(lost.len).text,
			     lost.offset);
	if (info->range_count > MOST_RANGES_SHOWN)
		report_field("In doubt", "and %u more; --json lists them all",
			     info->range_count - MOST_RANGES_SHOWN);
	print_members(plan);
	if (info->empty_slots)
		report_field("Left failed", "%s; a member that comes back can then save nothing",
			     slots_text(info->empty_slots).text);
	if (!info->lost_bytes)
		report_field("Will be lost", "nothing: no range is in doubt");
	else if (info->lost_bytes == info->size_bytes)
		report_field("Will be lost", "ALL of the volume: every byte is in doubt");
	else
		report_field("Will be lost", "%s in %u range%s; all else reads right",
			     size_exact(info->lost_bytes).text, info->range_count,
			     info->range_count == 1 ? "" : "s");
	if (info->joined)
		report_field("Note", "the ranges were too many to list, so neighbours were joined");
	if (info->crashed)
		report_field("Note", "the last writer crashed; a write in flight may be half done");
}

static struct json_object *members_json(const struct pmraid_rescue *plan)
{
	struct pmraid_rescue_member member = { .sz = sizeof(member) };
	struct json_object *array = report_array();

	for (unsigned i = 0; !pmraid_rescue_get_member(plan, i, &member); i++) {
		struct json_object *object = report_object();

		report_add_string(object, "path", member.path);
		report_add_known(object, "slot", member.slot, member.slot != PMRAID_NO_SLOT);
		report_add_known(object, "epoch", member.epoch, member.epoch);
		report_add_string(object, "use", use_names[member.use]);
		report_add_string(object, "message", member.message);
		report_append(array, object);
	}
	return array;
}

static struct json_object *plan_json(const struct rescue *rescue, const struct pmraid_rescue *plan,
				     const struct pmraid_rescue_info *info)
{
	struct json_object *object = report_object();
	struct json_object *ranges = report_array();
	struct pmraid_extent lost = { .sz = sizeof(lost) };

	while (!pmraid_rescue_next_lost(plan, lost.offset + lost.len, &lost)) {
		struct json_object *range = report_object();

		report_add_number(range, "offset", lost.offset);
		report_add_number(range, "len", lost.len);
		report_append(ranges, range);
	}
	report_add_bool(object, "needed", info->needed);
	report_add_bool(object, "applied", rescue->applied);
	report_add_bool(object, "crashed", info->crashed);
	report_add_bool(object, "joined", info->joined);
	report_add_string(object, "uuid", info->uuid);
	report_add_string(object, "name", info->name);
	report_add_number(object, "size_bytes", info->size_bytes);
	report_add(object, "members", members_json(plan));
	report_add_slots(object, "unknown_slots", info->unknown_slots);
	report_add_slots(object, "empty_slots", info->empty_slots);
	report_add_number(object, "lost_bytes", info->lost_bytes);
	report_add(object, "lost", ranges);
	report_add_string(object, "saved", rescue->saved ? rescue->save : NULL);
	return object;
}

static bool is_agreed(const struct rescue *rescue, const struct pmraid_rescue_info *info, bool json)
{
	static const char *const consents[] = { "yes", "y", NULL };
	char answer[64];

	if (rescue->yes)
		return true;
	if (info->lost_bytes && !rescue->save)
		complain(
			"note: lost ranges cannot be read; to keep what is there, add --save FILE");
	if (json || !isatty(STDIN_FILENO)) {
		complain("nothing was changed; to carry out this plan, add --yes");
		return false;
	}
	fputs("Carry out this plan? It cannot be undone. [yes/no] ", stderr);
	if (!fgets(answer, sizeof(answer), stdin)) {
		fputc('\n', stderr);
		*answer = '\0';
	}
	answer[strcspn(answer, "\r\n")] = '\0';
	if (text_is_among(answer, consents))
		return true;
	complain("the answer was not yes, so nothing was changed");
	return false;
}

static bool carry_out(struct rescue *rescue, struct pmraid_rescue *plan,
		      const struct pmraid_rescue_info *info, bool json)
{
	if (!json)
		print_plan(plan, info);
	/* Nobody can agree to a plan that was not shown. */
	if (!report_flush())
		return false;
	if (rescue->save) {
		rescue->saved = rescue_save(plan, info->size_bytes, rescue->save);
		if (!rescue->saved)
			return false;
		if (!json)
			report_field("Saved", "%s, in which the ranges in doubt may be wrong",
				     rescue->save);
	}
	if (!report_flush() || !is_agreed(rescue, info, json))
		return false;
	progress_start("Rescuing");
	rescue->applied = !pmraid_rescue_apply(plan);
	rescue->lost_bytes = rescue->applied ? info->lost_bytes : 0;
	progress_clear();
	if (!rescue->applied)
		complain_library();
	else if (!json)
		report_field("Rescued", "the volume opens again");
	return rescue->applied;
}

static bool pass_over(const struct rescue *rescue, bool json)
{
	if (rescue->save) {
		complain("the volume needs no rescue, so nothing was saved; copy it with 'pmraid "
			 "read'");
		return false;
	}
	if (!json)
		report_field("Rescue", "not needed: enough members are current");
	return report_flush();
}

bool rescue_run(struct rescue *rescue, const char *const members[], size_t count,
		const char *winner, bool json)
{
	const struct pmraid_rescue_opts opts = { .sz = sizeof(opts),
						 .winner = winner,
						 .progress = on_progress };
	struct pmraid_rescue_info info = { .sz = sizeof(info) };
	struct pmraid_rescue *plan;
	bool ok;

	if (rescue->save && !rescue_check_save(rescue->save))
		return false;
	progress_start("Checking");
	ok = !plan_with_timeout(&plan, members, count, &opts) &&
	     !pmraid_rescue_get_info(plan, &info);
	progress_clear();
	if (!ok) {
		complain_library();
		pmraid_rescue_free(plan);
		return false;
	}
	rescue->crashed = info.crashed;
	ok = info.needed ? check_words(rescue, plan, &info, members, count) &&
				   carry_out(rescue, plan, &info, json)
			 : pass_over(rescue, json);
	if (json)
		rescue->report = plan_json(rescue, plan, &info);
	pmraid_rescue_free(plan);
	if (json && !ok) {
		struct json_object *root = report_object();

		report_add(root, "rescue", json_object_get(rescue->report));
		report_print_json(root);
	}
	if (!ok)
		interrupt_deliver();
	return ok;
}
