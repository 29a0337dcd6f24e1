/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid recover: recover a volume after a crash, or resolve a split brain. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "maps.h"
#include "message.h"
#include "repair.h"
#include "report.h"
#include "rescue.h"
#include "sides.h"
#include "stray.h"

static struct repair repair = REPAIR_DEFAULTS;
static struct rescue rescue;
static struct {
	bool accept_loss;
	const char *winner;
} settings;
static uint64_t resynced_bytes;
static bool has_losers;

static const struct cli_option options[] = {
	VALUE_OPTION("winner", "MEMBER", parse_string, (void *)&settings.winner,
		     "if members have diverged, keep this one's side"),
	SWITCH_OPTION("accept-loss", &settings.accept_loss,
		      "go on though writes may be lost, as on an old copy"),
	RESCUE_OPTIONS(rescue),
	REPAIR_OPTIONS(repair),
	{ 0 },
};

static void print_outcome(const struct pmraid_info *info)
{
	/* A member that had left the volume says "in use", though nothing crashed. */
	if (info->recovered && (!rescue.applied || rescue.crashed)) {
		report_field("Recovered", "from a crash, in %.1f ms",
			     (double)info->recovery_ns / 1e6);
		report_field("Log records", "%u replayed", info->recovered_records);
		report_field("Batches", "%u finished", info->recovered_batches);
	} else if (!info->dropped_slots && !repair.progress.copied_bytes && !settings.accept_loss &&
		   !has_losers && !resynced_bytes && !info->resync_bytes && !rescue.applied) {
		report_field("Recovered", "nothing to do: the volume was closed cleanly");
	}
	if (has_losers)
		report_field("Kept", "the side of %s", settings.winner);
	if (info->dropped_slots)
		report_field("Dropped", "%s, now recorded as failed",
			     slots_text(info->dropped_slots).text);
	if (repair.progress.copied_bytes)
		report_field("Rebuilt", "slot %u", repair.progress.slot);
	if (resynced_bytes)
		report_field("Resynced", "%s that had been mapped for stores",
			     size_short(resynced_bytes).text);
}

static struct json_object *outcome_json(const struct pmraid_info *info)
{
	struct json_object *object = report_object();

	report_add_bool(object, "recovered", info->recovered);
	report_add_number(object, "recovered_records", info->recovered_records);
	report_add_number(object, "recovered_batches", info->recovered_batches);
	report_add_number(object, "recovery_ns", info->recovery_ns);
	report_add_slots(object, "dropped_slots", info->dropped_slots);
	report_add_number(object, "resynced_bytes", resynced_bytes);
	if (rescue.report)
		report_add(object, "rescue", json_object_get(rescue.report));
	return object;
}

static void explain_ambiguity(const char *const members[], size_t count)
{
	/* Copied, since looking for the sides of a split brain replaces the library's message. */
	char *reason = must_have(strdup(pmraid_errormsg()));

	if (sides_report(members, count, repair.json))
		complain("the members have diverged, and nothing was changed; choose a side with "
			 "--winner, which gives up what was written to the others");
	else
		complain("%s", reason);
	free(reason);
}

static int recover(const char *const members[], size_t count)
{
	const struct pmraid_open_opts opts = {
		.flags = settings.accept_loss ? PMRAID_OPEN_ACCEPT_LOSS : 0,
		.winner = settings.winner,
	};
	struct pmraid_info before;
	/* The resync starts with the open, and a small one is over before it can be asked about. */
	uint64_t due_bytes = maps_inspect(members, count, &before) ? before.mapped_bytes : 0;
	bool ok, lost;

	if (settings.winner && !sides_check_winner(members, count, settings.winner))
		return STATUS_FAILED;
	has_losers = settings.winner && sides_exist(members, count);
	ok = repair_open(&repair, members, count, opts);
	if (repair.open_error == -ENOTUNIQ && !settings.winner)
		explain_ambiguity(members, count);
	else
		repair_check(repair.open_error);
	ok = ok && repair_prepare(&repair);
	if (ok && !due_bytes)
		due_bytes = repair.volume->info.mapped_bytes;
	ok = ok && repair_await_all(&repair);
	if (!repair_end(&repair) || !ok)
		return STATUS_FAILED;
	if (due_bytes > repair.volume->info.mapped_bytes)
		resynced_bytes = due_bytes - repair.volume->info.mapped_bytes;
	if (settings.accept_loss)
		complain("note: run 'pmraid scrub --repair' next, and have the application check "
			 "its data");
	if (has_losers)
		complain("note: 'pmraid re-add' overwrites the members of the other side, and so "
			 "does "
			 "any writing open that is given the URI of a remote one");
	else if (settings.winner)
		complain("warning: the members have not diverged, so --winner is ignored");
	lost = repair_met_loss(&repair) && repair.volume->info.lost_bytes > rescue.lost_bytes;
	if (!repair.json && rescue.applied && repair.volume->info.lost_bytes == rescue.lost_bytes)
		repair.volume->lost_count = 0; /* the plan has shown them */
	if (!repair.json)
		print_outcome(&repair.volume->info);
	ok = repair_report(&repair, repair.json ? outcome_json(&repair.volume->info) : NULL);
	return ok && !lost ? STATUS_OK : STATUS_FAILED;
}

static bool check(const char *const members[], size_t count)
{
	return rescue_check(&rescue) && stray_check(members, count);
}

static int run(const char *const members[], size_t count)
{
	int status = STATUS_FAILED;

	if (!rescue.force || rescue_run(&rescue, members, count, settings.winner, repair.json)) {
		if (rescue.applied)
			settings.winner = NULL; /* the rescue has settled that */
		status = recover(members, count);
	}
	json_object_put(rescue.report);
	return status;
}

const struct command recover_command = {
	.name = "recover",
	.summary = "mend a volume after a crash, or settle a split brain",
	.operands = "VOLUME",
	.description =
		"Recover a volume whose last writer crashed, and say what that took. If its\n"
		"members were written apart, show each side; --winner then keeps one, and\n"
		"records the members of the others as failed, for good. A rebuild that was cut\n"
		"short is finished, and so is the resync of what was mapped for stores.\n"
		"\n"
		"If too many members are stale or failed, or their first MiB was zeroed, --force\n"
		"shows which it would use and which ranges would be lost, and asks before it\n"
		"changes anything.\n",
	.examples = "  pmraid recover /dev/shm/demo\n"
		    "  pmraid recover --winner /dev/dax0.0 /dev/dax0.0 /dev/dax1.0\n"
		    "  pmraid recover --force --save as-found.img /dev/dax0.0 /dev/dax2.0\n",
	.options = options,
	.check = check,
	.run = run,
};
