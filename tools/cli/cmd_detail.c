/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid detail: describe a volume, and judge it in the exit status. */
#include <stdlib.h>

#include "checksums.h"
#include "command.h"
#include "describe.h"
#include "loss.h"
#include "message.h"
#include "report.h"
#include "risk.h"
#include "stray.h"
#include "timeout.h"

static bool json;

static const struct cli_option options[] = {
	TIMEOUT_OPTION,
	JSON_OPTION(&json),
	{ 0 },
};

static void warn_of_old_copies(const struct description *volume)
{
	uint64_t stale = description_slots_in(volume, PMRAID_MEMBER_STALE);

	if (stale)
		complain("warning: %s: what was found is an old copy; put the current member back, "
			 "or if there is none, %s",
			 slots_text(stale).text,
			 volume->info.state == PMRAID_STATE_FAILED
				 ? "'pmraid recover' says whether the copy can be used"
				 : "'pmraid re-add --degraded' brings the copy up to date");
}

static int report(const struct description *volume, const char *const members[], size_t count)
{
	if (json) {
		report_print_json(description_json(volume));
	} else {
		description_print(volume);
		risk_print_caveats(volume);
	}
	if (!report_flush())
		return STATUS_UNKNOWN;
	risk_warn(volume);
	warn_of_old_copies(volume);
	if (volume->info.superseded)
		complain("note: " TAKEN_OVER_TEXT);
	else if (volume->info.state == PMRAID_STATE_FAILED)
		complain("note: if no member can be brought back, 'pmraid recover --force' shows "
			 "what can be rescued");
	checksums_warn_of_unreliable(volume, members, count);
	loss_complain(volume);
	if (volume->info.unrepaired_bytes)
		complain("a scrub left %s mismatched; 'pmraid scrub' lists the ranges, and with "
			 "--repair rewrites them",
			 size_short(volume->info.unrepaired_bytes).text);
	return description_status(volume);
}

static int run(const char *const members[], size_t count)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct description *volume;
	struct pmraid *vol;
	int err = open_with_timeout(&vol, members, count, &opts);
	int status;

	if (err) {
		complain_library();
		return status_of_refusal(err);
	}
	volume = describe(vol);
	pmraid_close(vol); /* an inspection has nothing to write back */
	if (volume)
		stray_warn(volume, members, count, NULL);
	status = volume ? report(volume, members, count) : STATUS_UNKNOWN;
	free(volume);
	return status;
}

const struct command detail_command = {
	.name = "detail",
	.summary = "describe a volume and its members",
	.operands = "VOLUME",
	.description =
		"Describe a volume, even while it is in use, and change nothing. The exit status\n"
		"is 0 if it is healthy; 1 if it is degraded or rebuilding, has lost data or has a\n"
		"mismatch that is not repaired; 2 if it is unusable; 4 if unknown.\n",
	.examples = "  pmraid detail /dev/shm/demo\n"
		    "  pmraid detail --json name=journal | jq -r .state\n",
	.options = options,
	.check = stray_check,
	.run = run,
};
