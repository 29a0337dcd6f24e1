/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid takeover: make this host the one that may write to a target's member. */
#include "command.h"
#include "message.h"
#include "report.h"
#include "timeout.h"

static bool json;

static const struct cli_option options[] = {
	TIMEOUT_OPTION,
	JSON_OPTION(&json),
	{ 0 },
};

static bool check(const char *const members[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (is_search(members[i]) || is_directory(members[i])) {
			complain("%s names a volume, but a takeover is of the members that targets "
				 "serve; give their URIs",
				 members[i]);
			return false;
		}
	}
	timeout_warn_if_all_local(members, count);
	return true;
}

/* One that fails does not stop the rest, since each that is taken shuts the old primary out. */
static int run(const char *const members[], size_t count)
{
	struct json_object *array = json ? report_array() : NULL;
	int status = STATUS_OK;

	for (size_t i = 0; i < count; i++) {
		if (take_over_with_timeout(members[i])) {
			complain_library();
			status = STATUS_FAILED;
		} else if (array) {
			struct json_object *object = report_object();

			report_add_string(object, "taken_over", members[i]);
			report_append(array, object);
		} else {
			report_field("Taken over", "%s", members[i]);
		}
	}
	if (array)
		report_print_json(array);
	return report_flush() ? status : STATUS_FAILED;
}

const struct command takeover_command = {
	.name = "takeover",
	.summary = "become the primary of an RDMA copy, and shut out the old one",
	.operands = "MEMBER...",
	.description =
		"Reserve members that pmraid-target serves for this host. The program that was\n"
		"writing to them is stopped: its reads and writes fail from then on.\n",
	.examples = "  pmraid takeover 'rdma://192.0.2.2:7471?key-file=/etc/pmraid/db.key'\n"
		    "  pmraid takeover /dev/dax0.0    # on the target's host, with the target "
		    "stopped\n",
	.options = options,
	.check = check,
	.run = run,
};
