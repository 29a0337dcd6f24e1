/* SPDX-License-Identifier: BSD-3-Clause */
#include "survey.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "timeout.h"

struct findings {
	struct pmraid_examination *members;
	size_t count;
};

static void add_member(struct findings *findings, const char *path)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	if (pmraid_examine(path, &found))
		return;
	findings->members =
		must_have(reallocarray(findings->members, findings->count + 1, sizeof(found)));
	findings->members[findings->count++] = found;
}

static void add_operand(struct findings *findings, const char *operand)
{
	DIR *dir = opendir(operand);

	if (!dir) {
		add_member(findings, operand);
		return;
	}
	for (const struct dirent *entry = readdir(dir); entry; entry = readdir(dir)) {
		char path[2 * PMRAID_PATH_BYTES];

		snprintf(path, sizeof(path), "%s/%s", operand, entry->d_name);
		add_member(findings, path);
	}
	closedir(dir);
}

struct pmraid_examination *survey_local_members(const char *const operands[], size_t count,
						size_t *found_count)
{
	struct findings findings = { 0 };

	for (size_t i = 0; i < count; i++)
		if (!is_uri(operands[i]))
			add_operand(&findings, operands[i]);
	*found_count = findings.count;
	return findings.members;
}

struct pmraid_examination *survey_members(const char *const operands[], size_t count,
					  size_t *found_count)
{
	struct findings findings = { 0 };

	for (size_t i = 0; i < count; i++)
		add_operand(&findings, operands[i]);
	*found_count = findings.count;
	return findings.members;
}

char **survey_paths(const struct pmraid_survey *survey, const struct pmraid_survey_volume *volume,
		    size_t *count)
{
	struct pmraid_survey_member member = { .sz = sizeof(member) };
	char **paths = (char **)must_have(calloc(volume->found_count, sizeof(*paths)));

	*count = 0;
	for (unsigned i = 0; !pmraid_survey_get_member(survey, i, &member); i++)
		if (!strcmp(member.volume_uuid, volume->uuid) && *count < volume->found_count)
			paths[(*count)++] = must_have(strdup(member.path));
	return paths;
}

void survey_free_paths(char **paths, size_t count)
{
	while (count)
		free(paths[--count]);
	free((void *)paths);
}

bool survey_warn_of_gaps(const struct pmraid_survey *survey)
{
	struct pmraid_survey_namespace entry = { .sz = sizeof(entry) };
	struct pmraid_survey_member member = { .sz = sizeof(member) };
	bool any = false;

	for (unsigned i = 0; !pmraid_survey_get_member(survey, i, &member); i++) {
		if (member.error)
			complain("%s", member.message);
		any |= member.error != 0;
	}
	for (unsigned i = 0; !pmraid_survey_get_namespace(survey, i, &entry); i++) {
		if (entry.usable
			    ? !entry.error || !*entry.mount_point
			    : entry.mode != PMRAID_MODE_FSDAX && entry.mode != PMRAID_MODE_DISABLED)
			continue;
		complain("could not search all of %s; 'pmraid namespaces' says why",
			 *entry.name ? entry.name : entry.device);
		any = true;
	}
	return any;
}

void survey_explain_nothing(const struct pmraid_survey *survey, bool system, bool gaps)
{
	struct pmraid_survey_namespace entry = { .sz = sizeof(entry) };

	if (system && pmraid_survey_get_namespace(survey, 0, &entry))
		complain(NO_HARDWARE ". For volumes on files, name their directory");
	else
		complain("found no volume%s", gaps ? " in what could be read" : "");
}
