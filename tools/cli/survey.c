/* SPDX-License-Identifier: BSD-3-Clause */
#include "survey.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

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
