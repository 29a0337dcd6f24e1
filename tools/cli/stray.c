/* SPDX-License-Identifier: BSD-3-Clause */
#include "stray.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "options.h"
#include "paste.h"
#include "size.h"
#include "text.h"
#include "timeout.h"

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

/* Words that other programs take as a subcommand. */
static const char *const verbs[] = { "start",  "stop", "abort", "pause",  "resume", "check", "fix",
				     "status", "list", "show",	"delete", "rm",	    NULL };

/* Whether a word looks like a mistyped search: NAME=db, "name db", or a UUID with no uuid=. */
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
	if (open_with_timeout(&vol, operands, count, &opts))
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

void stray_warn(const struct description *volume, const char *const operands[], size_t count,
		const char *also)
{
	const struct lineup lineup = { volume->members, volume->spares, volume->info.member_count,
				       volume->info.spare_count };

	for (size_t i = 0; count > 1 && i < count; i++) {
		const char *word = operands[i];
		const char *why =
			also && !strcmp(word, also) ? NULL : operand_why_unused(&lineup, word);

		if (why)
			complain("warning: %s is not a member of the volume, and is ignored: %s%s",
				 word, why, read_word(word).hint);
	}
	if (!also || !is_uri(also))
		timeout_warn_if_all_local(operands, count);
}
