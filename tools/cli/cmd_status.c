/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid status: a line for each volume, with what needs doing. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "health.h"
#include "history.h"
#include "message.h"
#include "names.h"
#include "prometheus.h"
#include "report.h"
#include "stray.h"
#include "survey.h"
#include "text.h"
#include "timeout.h"

static struct {
	bool json, prometheus;
} settings;

static const struct cli_option options[] = {
	TIMEOUT_OPTION,
	JSON_OPTION(&settings.json),
	SWITCH_OPTION("prometheus", &settings.prometheus, "print metrics for Prometheus"),
	{ 0 },
};

struct roll {
	struct health *volumes;
	size_t count;
	int status; /* of what has no line: a volume that is not found, or a place not searched */
};

static struct health *add_volume(struct roll *roll)
{
	roll->volumes =
		must_have(reallocarray(roll->volumes, roll->count + 1, sizeof(*roll->volumes)));
	return memset(&roll->volumes[roll->count++], 0, sizeof(*roll->volumes));
}

static void add_refused(struct roll *roll, const char *uuid, const char *name, int err,
			const char *message, const char *const operands[], size_t count)
{
	struct health *health = add_volume(roll);

	snprintf(health->uuid, sizeof(health->uuid), "%s", uuid);
	snprintf(health->name, sizeof(health->name), "%s", name);
	health_assess_refusal(health, err, message, operands, count);
}

/* Return: NULL, with @err and the library's message set, on failure. */
static struct description *inspect(const char *const operands[], size_t count, int *err)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct description *volume = NULL;
	struct pmraid *vol;

	/* A holder that leaves between the open and the questions is no fault of the volume. */
	for (int tries = 0; !volume && tries < 3; tries++) {
		*err = open_with_timeout(&vol, operands, count, &opts);
		if (*err)
			return NULL;
		volume = describe_quietly(vol);
		pmraid_close(vol);
	}
	*err = volume ? 0 : -ENOTCONN;
	return volume;
}

/* A volume that does not open still gets its line, if its members say which one it is. */
static void refuse_named(struct roll *roll, int err, const char *const operands[], size_t count)
{
	char *message = must_have(strdup(pmraid_errormsg()));
	size_t found_count;
	struct pmraid_examination *found = survey_local_members(operands, count, &found_count);
	bool known = found_count && err != -EINVAL && err != -ENOENT;

	for (size_t i = 1; i < found_count; i++)
		known = known && !strcmp(found[i].volume_uuid, found->volume_uuid);
	if (known) {
		add_refused(roll, found->volume_uuid, found->name, err, message, operands, count);
	} else {
		complain("%s", message);
		roll->status = status_of_refusal(err);
	}
	free(found);
	free(message);
}

static void add_named(struct roll *roll, const char *const operands[], size_t count)
{
	int err;
	struct description *volume = inspect(operands, count, &err);

	if (!volume) {
		refuse_named(roll, err, operands, count);
		return;
	}
	stray_warn(volume, operands, count, NULL);
	health_assess(add_volume(roll), volume, operands, count);
}

/* On the whole @system a UUID names the volume, even after its members have been replaced. */
static void add_found(struct roll *roll, const struct pmraid_survey *survey,
		      const struct pmraid_survey_volume *found, bool system)
{
	char search[sizeof("uuid=") + PMRAID_UUID_BYTES];
	const char *const by_uuid[] = { search };
	size_t count;
	char **paths = survey_paths(survey, found, &count);
	const char *const *members = (const char *const *)paths;
	int err;
	struct description *volume = inspect(members, count, &err);

	snprintf(search, sizeof(search), "uuid=%s", found->uuid);
	if (volume)
		health_assess(add_volume(roll), volume, system ? by_uuid : members,
			      system ? 1 : count);
	else
		add_refused(roll, found->uuid, found->name, err, pmraid_errormsg(), members, count);
	survey_free_paths(paths, count);
}

static void add_all(struct roll *roll, const struct pmraid_survey *survey, bool system)
{
	struct pmraid_survey_volume found = { .sz = sizeof(found) };
	bool gaps = survey_warn_of_gaps(survey);

	timeout_warn_if_all_local(NULL, 0);
	for (unsigned i = 0; !pmraid_survey_get_volume(survey, i, &found); i++)
		add_found(roll, survey, &found, system);
	if (!roll->count)
		survey_explain_nothing(survey, system, gaps);
	if (gaps || !roll->count)
		roll->status = STATUS_UNKNOWN;
}

static bool is_absent(const char *word)
{
	return !is_uri(word) && !is_search(word) && access(word, F_OK) && errno == ENOENT;
}

/* Whether some words are directories, and the rest may have been: then each may be a volume. */
static bool are_directories(const char *const operands[], size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (is_directory(operands[i]))
			any = true;
		else if (!is_absent(operands[i]))
			return false;
	}
	return any;
}

static bool take_survey(struct roll *roll, struct pmraid_survey **survey,
			const char *const directories[], size_t count)
{
	if (!pmraid_survey_take(survey, directories, count, 0))
		return true;
	complain_library();
	roll->status = STATUS_UNKNOWN;
	return false;
}

static void add_from_survey(struct roll *roll, const struct pmraid_survey *survey,
			    const char *const directories[], size_t count)
{
	struct pmraid_survey_volume second = { .sz = sizeof(second) };
	bool several = !pmraid_survey_get_volume(survey, 1, &second);

	if (several)
		add_all(roll, survey, false);
	else
		add_named(roll, directories, count);
	/* An open passes over files that it may not read, which may be another volume's. */
	if (!several && roll->count && roll->volumes->volume && survey_warn_of_gaps(survey) &&
	    count > 1)
		roll->status = STATUS_UNKNOWN;
	for (size_t i = 0; roll->count && i < count; i++) {
		if (holds_a_member(directories[i]))
			continue;
		if (several) /* add_named() has warned */
			complain("warning: %s holds no member of a volume", directories[i]);
		roll->status = STATUS_UNKNOWN;
	}
}

/* A directory that is gone or empty may be a volume that is not mounted, so it is never healthy. */
static void add_from_directories(struct roll *roll, const char *const operands[], size_t count)
{
	const char **directories = (const char **)must_have(calloc(count, sizeof(*directories)));
	struct pmraid_survey *survey;
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		if (is_directory(operands[i])) {
			directories[found++] = operands[i];
			continue;
		}
		complain("%s does not exist; check its name and its mount, or leave it out",
			 operands[i]);
		roll->status = STATUS_UNKNOWN;
	}
	if (take_survey(roll, &survey, directories, found)) {
		add_from_survey(roll, survey, directories, found);
		pmraid_survey_free(survey);
	}
	free((void *)directories);
}

static void gather(struct roll *roll, const char *const operands[], size_t count)
{
	struct pmraid_survey *survey;

	if (are_directories(operands, count)) {
		add_from_directories(roll, operands, count);
	} else if (count) {
		add_named(roll, operands, count);
	} else if (take_survey(roll, &survey, NULL, 0)) {
		add_all(roll, survey, true);
		pmraid_survey_free(survey);
	}
}

/* A place that could not be searched never hides what is known to be wrong. */
static int worst_status(const struct roll *roll)
{
	int worst = STATUS_OK;

	for (size_t i = 0; i < roll->count && worst != STATUS_UNUSABLE; i++)
		if (roll->volumes[i].status > worst || roll->volumes[i].status == STATUS_UNUSABLE)
			worst = roll->volumes[i].status;
	return worst == STATUS_OK ? roll->status : worst;
}

static void print_safely(const char *lead, const char *text)
{
	fputs(lead, stdout);
	text_print(stdout, text, strlen(text));
}

static void print_summary(const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;

	printf("%s, level %s, %s%s, %s%s", info->unrepaired_bytes ? " with a mismatch" : "",
	       or_unknown(level_name(info->level)), size_short(info->size_bytes).text,
	       info->in_use ? ", in use" : "", info->scrubbed ? "scrubbed " : "never scrubbed",
	       history_scrub(info).text);
	for (unsigned i = 0; i < info->member_count; i++) {
		struct history_text errors = history_errors(&volume->members[i]);

		if (errors.text[0])
			printf(". Errors of slot %u: %s", i, errors.text);
	}
}

static void print_line(const struct health *health)
{
	print_safely("", health->name);
	printf(health->name[0] ? " (%s): %s" : "%s: %s", health->uuid, health_state(health));
	if (health->volume)
		print_summary(health->volume);
	for (size_t i = 0; i < health->concern_count; i++) {
		print_safely(" -- ", health->concerns[i].message);
		if (health->concerns[i].command)
			print_safely(": ", health->concerns[i].command);
	}
	puts(health->concern_count ? "" : " -- nothing to do");
}

static struct json_object *members_json(const struct description *volume)
{
	struct json_object *members = report_array();

	for (unsigned i = 0; i < volume->info.member_count; i++) {
		const struct pmraid_member_info *member = &volume->members[i];
		struct json_object *object = report_object();

		report_add_number(object, "slot", member->slot);
		report_add_string(object, "path", member->path[0] ? member->path : NULL);
		report_add_string(object, "state", member_state_name(member->state));
		history_add_errors(object, volume, member);
		report_append(members, object);
	}
	return members;
}

static void add_facts(struct json_object *object, const struct description *volume)
{
	const struct pmraid_info *info = &volume->info;

	report_add_string(object, "level", level_name(info->level));
	report_add_number(object, "size_bytes", info->size_bytes);
	report_add_number(object, "tolerates_now", info->tolerates_now);
	report_add_bool(object, "in_use", info->in_use);
	report_add_bool(object, "live", info->live);
	report_add_bool(object, "needs_recovery", info->needs_recovery);
	report_add_bool(object, "superseded", info->superseded);
	report_add_number(object, "lost_bytes", info->lost_bytes);
	history_add_scrub(object, info);
	report_add(object, "progress", description_progress_json(volume));
	report_add(object, "members", members_json(volume));
}

static void add_unknown_facts(struct json_object *object)
{
	static const char *const keys[] = { "level",
					    "size_bytes",
					    "tolerates_now",
					    "in_use",
					    "live",
					    "needs_recovery",
					    "lost_bytes",
					    "scrubbed",
					    "scrub_mismatched_bytes",
					    "unrepaired_bytes",
					    "progress",
					    "members" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		report_add(object, keys[i], NULL);
}

static struct json_object *health_json(const struct health *health)
{
	struct json_object *object = report_object();
	struct json_object *concerns = report_array();

	report_add_string(object, "name", health->name);
	report_add_string(object, "uuid", health->uuid);
	report_add_string(object, "state", health->volume ? health_state(health) : NULL);
	report_add_number(object, "status", (uint64_t)health->status);
	if (health->volume)
		add_facts(object, health->volume);
	else
		add_unknown_facts(object);
	for (size_t i = 0; i < health->concern_count; i++) {
		const struct concern *concern = &health->concerns[i];
		struct json_object *entry = report_object();

		report_add_string(entry, "kind", concern->kind);
		report_add_slots(entry, "slots", concern->slots);
		report_add_string(entry, "message", concern->message);
		report_add_string(entry, "command", concern->command);
		report_append(concerns, entry);
	}
	report_add(object, "concerns", concerns);
	return object;
}

static void print_json(const struct roll *roll)
{
	struct json_object *array = report_array();

	for (size_t i = 0; i < roll->count; i++)
		report_append(array, health_json(&roll->volumes[i]));
	report_print_json(array);
}

static bool check(const char *const operands[], size_t count)
{
	if (settings.json && settings.prometheus) {
		complain("--json and --prometheus are two formats; give one of them");
		return false;
	}
	return stray_check(operands, count);
}

static int run(const char *const operands[], size_t count)
{
	struct roll roll = { 0 };
	int status;

	gather(&roll, operands, count);
	status = worst_status(&roll);
	if (settings.json)
		print_json(&roll);
	else if (settings.prometheus)
		prometheus_print(roll.volumes, roll.count, status);
	else
		for (size_t i = 0; i < roll.count; i++)
			print_line(&roll.volumes[i]);
	for (size_t i = 0; i < roll.count; i++)
		health_free(&roll.volumes[i]);
	free(roll.volumes);
	return report_flush() ? status : STATUS_UNKNOWN;
}

const struct command status_command = {
	.name = "status",
	.summary = "give a line for each volume, with what needs doing",
	.operands = "[VOLUME]",
	.description =
		"Say how a volume is and what to type next, and change nothing. Without VOLUME,\n"
		"do so for all that 'pmraid list' finds; a directory may hold several. The exit\n"
		"status is the worst of them: 0 if healthy; 1 if degraded or rebuilding, with\n"
		"data lost or a mismatch that is not repaired; 2 if unusable; 4 if unknown.\n",
	.examples = "  pmraid status\n"
		    "  pmraid status /dev/shm/demo\n"
		    "  pmraid status --json | jq -r '.[].concerns[].command // empty'\n"
		    "  pmraid status --prometheus > pmraid.prom\n",
	.options = options,
	.check = check,
	.run = run,
};
