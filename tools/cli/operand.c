/* SPDX-License-Identifier: BSD-3-Clause */
#include "operand.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool is_uri(const char *member)
{
	size_t scheme = strspn(member, "abcdefghijklmnopqrstuvwxyz+");

	return scheme && !strncmp(member + scheme, "://", strlen("://"));
}

bool is_search(const char *word)
{
	return !strncmp(word, "name=", strlen("name=")) || !strncmp(word, "uuid=", strlen("uuid="));
}

bool is_directory(const char *word)
{
	struct stat status;

	return !stat(word, &status) && S_ISDIR(status.st_mode);
}

bool holds_a_member(const char *directory)
{
	struct pmraid_survey_member member = { .sz = sizeof(member) };
	struct pmraid_survey *survey;
	bool any;

	if (pmraid_survey_take(&survey, &directory, 1, 0))
		return false;
	any = !pmraid_survey_get_member(survey, 0, &member);
	pmraid_survey_free(survey);
	return any;
}

static bool has_a_place(const struct lineup *lineup, const struct pmraid_examination *found)
{
	for (unsigned i = 0; i < lineup->slot_count; i++)
		if (!strcmp(lineup->slots[i].uuid, found->member_uuid))
			return true;
	for (unsigned i = 0; i < lineup->spare_count; i++)
		if (!strcmp(lineup->spares[i].uuid, found->member_uuid))
			return true;
	/* Of a member that is being filled, the library tells only the path. */
	return found->slot < lineup->slot_count && lineup->slots[found->slot].rebuilding_path[0];
}

/* Only the library may connect to a URI now. With a slot empty, any URI may be that slot's. */
static bool is_needless_uri(const struct lineup *lineup, const char *uri)
{
	for (unsigned i = 0; i < lineup->slot_count; i++) {
		const struct pmraid_member_info *member = &lineup->slots[i];

		if (member->state != PMRAID_MEMBER_ACTIVE || !strcmp(member->path, uri) ||
		    !strcmp(member->rebuilding_path, uri))
			return false;
	}
	return true;
}

const char *operand_why_unused(const struct lineup *lineup, const char *word)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	int err;

	if (is_search(word))
		return NULL;
	if (is_uri(word))
		return is_needless_uri(lineup, word) ? "no slot has that URI" : NULL;
	if (is_directory(word))
		return holds_a_member(word) ? NULL : "the directory holds no member";
	err = pmraid_examine(word, &found);
	if (err == -ENOENT)
		return "there is no such file";
	if (err)
		return err == -ENODATA ? "it has no superblock" : pmraid_errormsg();
	if (has_a_place(lineup, &found))
		return NULL;
	return found.state == PMRAID_MEMBER_SPARE ? "it is a spare that the volume has not taken"
						  : "it has been replaced";
}

bool is_same_file(const char *left, const char *right)
{
	struct stat a, b;

	return !stat(left, &a) && !stat(right, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
