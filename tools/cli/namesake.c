/* SPDX-License-Identifier: BSD-3-Clause */
#include "namesake.h"

#include <string.h>

#include "message.h"
#include "operand.h"

static bool is_member_of(const struct description *volume, const char *path)
{
	for (unsigned i = 0; i < volume->info.member_count; i++)
		if (is_same_file(volume->members[i].path, path))
			return true;
	return false;
}

/* Finds a member of the volume @uuid that @ours does not overwrite. */
static bool find_survivor(const struct pmraid_survey *survey, const char *uuid,
			  const struct description *ours, struct pmraid_survey_member *member)
{
	for (unsigned i = 0; !pmraid_survey_get_member(survey, i, member); i++)
		if (!strcmp(member->volume_uuid, uuid) && !is_member_of(ours, member->path))
			return true;
	return false;
}

void namesake_warn(const struct description *volume)
{
	struct pmraid_survey_volume other = { .sz = sizeof(other) };
	struct pmraid_survey_member member = { .sz = sizeof(member) };
	const char *name = volume->info.name;
	struct pmraid_survey *survey;

	if (!*name)
		return;
	if (pmraid_survey_take(&survey, NULL, 0, 0)) {
		complain("warning: cannot tell whether another volume is named %s: %s", name,
			 pmraid_errormsg());
		return;
	}
	for (unsigned i = 0; !pmraid_survey_get_volume(survey, i, &other); i++)
		if (!strcmp(other.name, name) && strcmp(other.uuid, volume->info.uuid) != 0 &&
		    find_survivor(survey, other.uuid, volume, &member))
			complain("warning: volume %s, on %s, is named %s too, so name=%s will not "
				 "open "
				 "this one; use uuid=, or wipe one of the two",
				 other.uuid, member.path, name, name);
	pmraid_survey_free(survey);
}
