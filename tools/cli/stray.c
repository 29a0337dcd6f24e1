/* SPDX-License-Identifier: BSD-3-Clause */
#include "stray.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "message.h"
#include "options.h"
#include "paste.h"
#include "reach.h"
#include "size.h"
#include "text.h"

#define HEX4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define UUID_PATTERN HEX4 HEX4 "-" HEX4 "-" HEX4 "-" HEX4 "-" HEX4 HEX4 HEX4

enum doubt {
	DOUBT_NONE,
	DOUBT_SOME, /* it passes in a list of members, or if a slot is empty */
	DOUBT_GRAVE /* it passes only in a list of members, and if a slot is empty */
};

struct reading {
	enum doubt doubt;
	char hint[128]; /* a clause that starts with "; ", or empty */
};

/* What other programs take as a subcommand. */
static const char *const verbs[] = { "start",  "stop", "abort", "pause",  "resume", "check", "fix",
				     "status", "list", "show",	"delete", "rm",	    NULL };

/* Such as NAME=db, "name db", or a UUID with no uuid= before it. */
static bool resembles_search(const char *word)
{
	static const char *const patterns[] = { "name",	  "uuid",	"name=*",
						"uuid=*", UUID_PATTERN, NULL };

	for (const char *const *pattern = patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, word, FNM_CASEFOLD | FNM_PATHNAME))
			return true;
	return false;
}

static struct reading read_word(const char *word)
{
	const char *option = options_spelt(word);
	const char *damage = paste_damage(word);
	bool bare = !strchr(word, '/');
	struct reading reading = { .hint = "; see --help" };

	if (resembles_search(word))
		return (struct reading){
			strchr(word, '=') ? DOUBT_GRAVE : DOUBT_SOME,
			"; write name=NAME or uuid=UUID, with the key in lower case"
		};
	if (option || damage || (bare && strchr(word, '=')))
		reading.doubt = DOUBT_GRAVE;
	else if (bare &&
		 (options_nearest(word) || size_is_valid(word) || text_is_among(word, verbs)))
		reading.doubt = DOUBT_SOME;
	else
		return (struct reading){ DOUBT_NONE, "" };
	if (!option)
		option = options_nearest(word);
	if (damage)
		snprintf(reading.hint, sizeof(reading.hint), "; it %s", damage);
	else if (option)
		snprintf(reading.hint, sizeof(reading.hint), "; did you mean --%s?", option);
	else if (size_is_valid(word) && options_lacking_number())
		snprintf(reading.hint, sizeof(reading.hint),
			 "; a value needs its option before it, such as --%s",
			 options_lacking_number());
	return reading;
}

static bool is_directory(const char *word)
{
	struct stat status;

	return !stat(word, &status) && S_ISDIR(status.st_mode);
}

static bool holds_a_member(const char *directory)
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

static bool gives_nothing(const char *word)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	int err = is_uri(word) || is_search(word) ? 0 : pmraid_examine(word, &found);

	return err == -ENOENT || err == -ENODATA;
}

/* No server is asked, so a volume with a remote member counts as lacking one. */
static bool may_lack_a_member(const char *const operands[], size_t count)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_INSPECT };
	struct description *volume;
	struct pmraid *vol;
	bool lacks;

	for (size_t i = 0; i < count; i++)
		if (is_uri(operands[i]))
			return true;
	if (reach_open(&vol, operands, count, &opts))
		return true;
	volume = describe_quietly(vol);
	pmraid_close(vol);
	lacks = !volume || description_inactive_slots(volume);
	free(volume);
	return lacks;
}

static bool may_be_a_member(enum doubt doubt, const char *const operands[], size_t count)
{
	bool listed = true; /* the members are named one by one */
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		const char *word = operands[i];

		if (is_search(word) || (is_directory(word) && holds_a_member(word)))
			listed = false;
		any = any || !gives_nothing(word);
	}
	/* If nothing at all is there, the open says so. */
	if (!any)
		return true;
	if (doubt == DOUBT_SOME)
		return listed || may_lack_a_member(operands, count);
	return listed && may_lack_a_member(operands, count);
}

bool stray_check(const char *const operands[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *word = operands[i];
		struct reading reading = read_word(word);

		if (reading.doubt == DOUBT_NONE || !gives_nothing(word) ||
		    may_be_a_member(reading.doubt, operands, count))
			continue;
		complain("unexpected '%s', which is no member%s", word, reading.hint);
		return false;
	}
	return true;
}

/* A member that is being filled has only its path in a description. */
static bool has_a_place(const struct description *volume, const struct pmraid_examination *found)
{
	return description_find(volume, found->member_uuid) ||
	       (found->slot < volume->info.member_count &&
		volume->members[found->slot].rebuilding_path[0]);
}

/* Only the library may connect to a URI now. With a slot empty, any URI may be that slot's. */
static bool is_needless_uri(const struct description *volume, const char *uri)
{
	for (unsigned slot = 0; slot < volume->info.member_count; slot++)
		if (!strcmp(volume->members[slot].path, uri) ||
		    !strcmp(volume->members[slot].rebuilding_path, uri))
			return false;
	return !description_inactive_slots(volume);
}

/* Returns why the volume makes no use of the word; NULL if it does. */
static const char *why_unused(const struct description *volume, const char *word)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	int err;

	if (is_search(word))
		return NULL;
	if (is_uri(word))
		return is_needless_uri(volume, word) ? "no slot has that URI" : NULL;
	if (is_directory(word))
		return holds_a_member(word) ? NULL : "the directory holds no member";
	err = pmraid_examine(word, &found);
	if (err == -ENOENT)
		return "there is no such file";
	if (err)
		return err == -ENODATA ? "it has no superblock" : pmraid_errormsg();
	if (has_a_place(volume, &found))
		return NULL;
	return found.state == PMRAID_MEMBER_SPARE ? "it is a spare that the volume has not taken"
						  : "it has been replaced";
}

void stray_warn(const struct description *volume, const char *const operands[], size_t count,
		const char *also)
{
	for (size_t i = 0; count > 1 && i < count; i++) {
		const char *word = operands[i];
		const char *why = also && !strcmp(word, also) ? NULL : why_unused(volume, word);

		if (why)
			complain("warning: %s is not a member of the volume, and is ignored: %s%s",
				 word, why, read_word(word).hint);
	}
	if (!also || !is_uri(also))
		reach_warn_if_all_local(operands, count);
}
