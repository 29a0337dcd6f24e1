/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid takeover: make this host the one that may write to a target's member. */
#include <stdlib.h>

#include "command.h"
#include "message.h"
#include "names.h"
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

/* It is taken all the same, as its first writer may have opened it and not yet written. */
static bool take_over(const char *member)
{
	struct pmraid_examination before = { .sz = sizeof(before) };
	bool unserved =
		!is_uri(member) && !pmraid_examine(member, &before) && !before.reserved_for[0];

	if (take_over_with_timeout(member)) {
		complain_library();
		return false;
	}
	if (unserved)
		complain("warning: no host has written to %s through a target, so this has shut "
			 "out no primary; to take over a copy on another host, give its URI",
			 member);
	return true;
}

static void warn_if_unusable(const char *member, const struct pmraid_examination *found)
{
	if (found->state == PMRAID_MEMBER_ACTIVE)
		return;
	complain("warning: %s %s, so the volume cannot be opened from it; find a copy that is "
		 "active, or hand this one back with a takeover on the old primary",
		 member,
		 found->state == PMRAID_MEMBER_REBUILDING ? "is only partly rebuilt"
		 : found->slot == PMRAID_NO_SLOT	  ? "has no slot"
							  : "has been failed");
}

/* Says whose member it was and who has it now, since a wrong URI can be taken over too. */
static void report(struct json_object *array, const char *member)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	bool known = !pmraid_examine(member, &found);

	if (known)
		warn_if_unusable(member, &found);
	else
		complain("warning: %s is taken over, but cannot be examined: %s", member,
			 pmraid_errormsg());
	if (array) {
		struct json_object *object = report_object();

		report_add_string(object, "taken_over", member);
		report_add_string(object, "name", known ? found.name : NULL);
		report_add_string(object, "uuid", known ? found.volume_uuid : NULL);
		report_add_string(object, "state", known ? member_state_name(found.state) : NULL);
		report_add_string(object, "reserved_for", known ? found.reserved_for : NULL);
		report_append(array, object);
		return;
	}
	report_field("Taken over", "%s", member);
	if (!known)
		return;
	report_field("Volume", found.name[0] ? "%s (%s)" : "%s%s", found.name, found.volume_uuid);
	report_field("Reserved for", "%s", found.reserved_for);
}

/*
 * Each that is taken shuts the old primary out. So one that fails does not stop the rest, and no
 * report holds them up.
 */
static int run(const char *const members[], size_t count)
{
	struct json_object *array = json ? report_array() : NULL;
	bool *taken = must_have(calloc(count, sizeof(*taken)));
	int status = STATUS_OK;

	for (size_t i = 0; i < count; i++)
		taken[i] = take_over(members[i]);
	for (size_t i = 0; i < count; i++) {
		if (taken[i])
			report(array, members[i]);
		else
			status = STATUS_FAILED;
	}
	free(taken);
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
