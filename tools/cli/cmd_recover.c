/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid recover: mend a volume after a crash, or settle a split brain. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "message.h"
#include "names.h"
#include "report.h"
#include "sides.h"

static struct {
	bool degraded, json;
	const char *winner;
} settings;

static const struct cli_option options[] = {
	DEGRADED_OPTION(&settings.degraded),
	VALUE_OPTION("winner", "MEMBER", parse_string, (void *)&settings.winner,
		     "if members have diverged, keep this one's side"),
	JSON_OPTION(&settings.json),
	{ 0 },
};

static void print_outcome(const struct pmraid_info *info)
{
	if (info->recovered) {
		report_field("Recovered", "from a crash, in %.1f ms",
			     (double)info->recovery_ns / 1e6);
		report_field("Log records", "%u replayed", info->recovered_records);
		report_field("Batches", "%u finished", info->recovered_batches);
	} else if (!info->dropped_slots) {
		report_field("Recovered", "nothing to do: the volume was closed cleanly");
	}
	if (info->dropped_slots)
		report_field("Dropped", "%s, now recorded as failed",
			     slots_text(info->dropped_slots).text);
	report_field("State", "%s", or_unknown(state_name(info->state)));
}

static struct json_object *outcome_json(const struct pmraid_info *info)
{
	struct json_object *object = report_object();

	report_add_bool(object, "recovered", info->recovered);
	report_add_number(object, "recovered_records", info->recovered_records);
	report_add_number(object, "recovered_batches", info->recovered_batches);
	report_add_number(object, "recovery_ns", info->recovery_ns);
	report_add_slots(object, "dropped_slots", info->dropped_slots);
	report_add_string(object, "state", state_name(info->state));
	return object;
}

static void explain_ambiguity(const char *const members[], size_t count)
{
	/* Looking for the sides replaces the library's message. */
	char *reason = must_have(strdup(pmraid_errormsg()));

	if (sides_report(members, count, settings.json))
		complain("the members have diverged, and nothing was changed; choose a side with "
			 "--winner, which gives up what was written to the others");
	else
		complain("%s", reason);
	free(reason);
}

static int run(const char *const members[], size_t count)
{
	const struct pmraid_open_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_NO_THREAD | (settings.degraded ? PMRAID_OPEN_DEGRADED : 0),
		.winner = settings.winner,
	};
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid *vol;
	int err = pmraid_open(&vol, members, count, &opts);

	if (err == -ENOTUNIQ && !settings.winner) {
		explain_ambiguity(members, count);
		return STATUS_FAILED;
	}
	if (!err) {
		int described = pmraid_get_info(vol, &info);

		err = pmraid_close(vol);
		err = err ? err : described;
	}
	if (err) {
		complain_library();
		return STATUS_FAILED;
	}
	if (settings.json)
		report_print_json(outcome_json(&info));
	else
		print_outcome(&info);
	return report_flush() ? STATUS_OK : STATUS_FAILED;
}

const struct command recover_command = {
	.name = "recover",
	.summary = "mend a volume after a crash, or settle a split brain",
	.operands = "VOLUME",
	.description =
		"Recover a volume whose last writer crashed, and say what that took. If its\n"
		"members were written apart, show each side; --winner then keeps one, and\n"
		"records the members of the others as failed, for good.\n",
	.examples = "  pmraid recover /dev/shm/demo\n"
		    "  pmraid recover --winner /dev/dax0.0 /dev/dax0.0 /dev/dax1.0\n",
	.options = options,
	.run = run,
};
