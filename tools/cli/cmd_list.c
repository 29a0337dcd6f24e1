/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid list: the volumes on this machine's persistent memory, or in some directories. */
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "loss.h"
#include "message.h"
#include "names.h"
#include "operand.h"
#include "report.h"
#include "size.h"
#include "survey.h"
#include "text.h"

#define ROW "%-36s  %-6s  %10s  %-10s  %-8s  "

static bool json;

static const struct cli_option options[] = {
	JSON_OPTION(&json),
	{ 0 },
};

/* A survey does not say how much is lost, so this inspects the members that it found. */
static uint64_t find_lost_bytes(const struct pmraid_survey *survey,
				const struct pmraid_survey_volume *volume)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct pmraid_info info = { .sz = sizeof(info) };
	struct pmraid *vol;
	size_t count;
	char **paths;

	if (volume->error || volume->state == PMRAID_STATE_HEALTHY)
		return 0;
	paths = survey_paths(survey, volume, &count);
	if (pmraid_open(&vol, (const char *const *)paths, count, &opts) ||
	    pmraid_get_info(vol, &info))
		complain("volume %s: %s", volume->uuid, pmraid_errormsg());
	pmraid_close(vol);
	survey_free_paths(paths, count);
	return info.lost_bytes;
}

/* Any member's superblock says it. Return: 0 without checksums. */
static uint64_t find_checksum_bytes(const struct pmraid_survey *survey,
				    const struct pmraid_survey_volume *volume)
{
	struct pmraid_survey_member member = { .sz = sizeof(member) };
	struct pmraid_examination found = { .sz = sizeof(found) };

	for (unsigned i = 0; !pmraid_survey_get_member(survey, i, &member); i++)
		if (!strcmp(member.volume_uuid, volume->uuid) &&
		    !pmraid_examine(member.path, &found))
			return found.checksum_bytes;
	return 0;
}

static bool any_has_checksums(const struct pmraid_survey *survey)
{
	struct pmraid_survey_volume volume = { .sz = sizeof(volume) };

	for (unsigned i = 0; !pmraid_survey_get_volume(survey, i, &volume); i++)
		if (find_checksum_bytes(survey, &volume))
			return true;
	return false;
}

static void print_volume(const struct pmraid_survey *survey,
			 const struct pmraid_survey_volume *volume, bool first,
			 bool checksums_column)
{
	char found[32];

	if (first)
		printf(ROW "%sNAME\n", "UUID", "LEVEL", "SIZE", "STATE", "FOUND",
		       checksums_column ? "CHECKSUMS  " : "");
	snprintf(found, sizeof(found), "%u of %u", volume->found_count, volume->member_count);
	printf(ROW, volume->uuid, or_unknown(level_name(volume->level)),
	       size_short(volume->size_bytes).text, or_unknown(state_name(volume->state)), found);
	if (checksums_column)
		printf("%-9s  ", find_checksum_bytes(survey, volume) ? "yes" : "no");
	text_print(stdout, volume->name, strlen(volume->name));
	putchar('\n');
}

static struct json_object *volume_json(const struct pmraid_survey *survey,
				       const struct pmraid_survey_volume *volume,
				       uint64_t lost_bytes)
{
	struct pmraid_survey_member member = { .sz = sizeof(member) };
	struct json_object *object = report_object();
	struct json_object *found = report_array();

	report_add_string(object, "uuid", volume->uuid);
	report_add_string(object, "name", volume->name);
	report_add_string(object, "level", level_name(volume->level));
	report_add_number(object, "size_bytes", volume->size_bytes);
	report_add_number(object, "checksum_bytes", find_checksum_bytes(survey, volume));
	report_add_string(object, "state", state_name(volume->state));
	report_add_string(object, "error", volume->error ? volume->message : NULL);
	loss_add_total(object, lost_bytes);
	report_add_bool(object, "in_use", volume->in_use);
	report_add_number(object, "member_count", volume->member_count);
	for (unsigned i = 0; !pmraid_survey_get_member(survey, i, &member); i++) {
		struct json_object *entry;

		if (strcmp(member.volume_uuid, volume->uuid) != 0)
			continue;
		entry = report_object();
		report_add_string(entry, "path", member.path);
		report_add_string(entry, "device", *member.device ? member.device : NULL);
		report_append(found, entry);
	}
	report_add(object, "found", found);
	return object;
}

static bool check(const char *const directories[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (is_uri(directories[i])) {
			complain("%s is remote, and only directories can be listed; give it to "
				 "'pmraid status' or 'pmraid examine'",
				 directories[i]);
			return false;
		}
	}
	return true;
}

static int run(const char *const directories[], size_t count)
{
	struct pmraid_survey_volume volume = { .sz = sizeof(volume) };
	struct pmraid_survey *survey;
	struct json_object *array;
	unsigned index;
	bool gaps, checksums_column;

	if (pmraid_survey_take(&survey, directories, count, 0)) {
		complain_library();
		return STATUS_FAILED;
	}
	gaps = survey_warn_of_gaps(survey);
	checksums_column = !json && any_has_checksums(survey);
	array = json ? report_array() : NULL;
	for (index = 0; !pmraid_survey_get_volume(survey, index, &volume); index++) {
		uint64_t lost_bytes = find_lost_bytes(survey, &volume);

		if (lost_bytes)
			complain("volume %s: %s", volume.uuid, loss_sentence(lost_bytes).text);
		if (volume.error)
			complain("volume %s: %s", volume.uuid, volume.message);
		if (array)
			report_append(array, volume_json(survey, &volume, lost_bytes));
		else
			print_volume(survey, &volume, !index, checksums_column);
	}
	if (!index)
		survey_explain_nothing(survey, !count, gaps);
	pmraid_survey_free(survey);
	if (array)
		report_print_json(array);
	return report_flush() ? STATUS_OK : STATUS_FAILED;
}

const struct command list_command = {
	.name = "list",
	.summary = "show the volumes on this machine, or in directories",
	.operands = "[DIRECTORY...]",
	.description =
		"Show the volumes on dax devices and DAX mounts, or else those whose members are\n"
		"in the directories given. Change nothing.\n",
	.examples = "  pmraid list\n"
		    "  pmraid list --json /dev/shm/demo\n",
	.options = options,
	.check = check,
	.run = run,
};
