/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid wipe: erase members' metadata. */
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "command.h"
#include "interrupt.h"
#include "message.h"
#include "report.h"
#include "text.h"

static struct {
	bool force, yes, json;
} settings;

static const struct cli_option options[] = {
	SWITCH_OPTION("force", &settings.force, "also wipe files and devices that are not members"),
	SWITCH_OPTION("yes", &settings.yes, "do not ask, even at a shell prompt"),
	JSON_OPTION(&settings.json),
	{ 0 },
};

/* A command typed at a prompt leads the terminal's foreground job; one in a script does not. */
static bool typed_at_a_prompt(void)
{
	return isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpid();
}

static void show_victim(const char *member)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	fputs("  ", stderr);
	text_print(stderr, member, strlen(member));
	if (!pmraid_examine(member, &found)) {
		const char *volume = found.name[0] ? found.name : found.volume_uuid;

		fputs(", a member of volume ", stderr);
		text_print(stderr, volume, strlen(volume));
	}
	fputc('\n', stderr);
}

static bool confirmed(const char *const members[], size_t count)
{
	char answer[64];

	fputs("This destroys the data on:\n", stderr);
	for (size_t i = 0; i < count; i++)
		show_victim(members[i]);
	fputs("Wipe? [y/N] ", stderr);
	return fgets(answer, sizeof(answer), stdin) &&
	       (!strcasecmp(answer, "y\n") || !strcasecmp(answer, "yes\n"));
}

static void report(const char *const members[], size_t count)
{
	struct json_object *array = settings.json ? report_array() : NULL;

	for (size_t i = 0; i < count; i++) {
		if (array) {
			struct json_object *object = report_object();

			report_add_string(object, "wiped", members[i]);
			report_append(array, object);
		} else {
			report_field("Wiped", "%s", members[i]);
		}
	}
	if (array)
		report_print_json(array);
}

static int run(const char *const members[], size_t count)
{
	int err;

	if (!settings.yes && typed_at_a_prompt() && !confirmed(members, count)) {
		complain("nothing was wiped");
		return STATUS_FAILED;
	}
	interrupt_defer(); /* wiping is quick, and half a volume is of no use */
	err = pmraid_wipe(members, count, settings.force ? PMRAID_WIPE_FORCE : 0);
	if (err)
		complain_library();
	else
		report(members, count);
	if (!report_flush() || err)
		return STATUS_FAILED;
	interrupt_deliver();
	return STATUS_OK;
}

const struct command wipe_command = {
	.name = "wipe",
	.summary = "make members blank, destroying their volume",
	.operands = "MEMBER...",
	.description = "Erase the members' metadata, so that they can be used again. This is not a "
		       "secure\n"
		       "erase. Typed at a shell prompt it asks first; in a script it does not.\n",
	.examples = "  pmraid wipe /dev/dax0.0 /dev/dax1.0\n"
		    "  pmraid wipe --yes /dev/shm/demo\n",
	.options = options,
	.run = run,
};
