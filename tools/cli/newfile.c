/* SPDX-License-Identifier: BSD-3-Clause */
#include "newfile.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "names.h"
#include "options.h"
#include "paste.h"
#include "timeout.h"

static bool matches(const char *pattern, const char *word)
{
	return !fnmatch(pattern, word, 0);
}

static bool is_device_name(const char *word)
{
	return matches("dax[0-9]*.[0-9]*", word) || matches("namespace[0-9]*.[0-9]*", word);
}

static bool is_new(const char *word)
{
	return !is_uri(word) && !is_device_name(word) && access(word, F_OK);
}

bool newfile_is_bare(const char *word)
{
	return !strchr(word, '/') && is_new(word);
}

/* As pmraid-target's --listen has it. */
static bool is_address(const char *word)
{
	const char *colon = strrchr(word, ':');

	return colon && colon != word && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")] &&
	       !strchr(word, '/');
}

static bool check_word(const char *word)
{
	const char *option = options_spelt(word);
	const char *damage = paste_damage(word);
	bool search =
		!fnmatch("name=*", word, FNM_CASEFOLD) || !fnmatch("uuid=*", word, FNM_CASEFOLD);

	/* An open would never take name=db for a file, even if there is one. */
	if (!is_search(word) && !is_new(word))
		return true;
	if (option && *word != '-')
		complain("'%s' would become a member file; did you mean --%s? For a file, write "
			 "./%s",
			 word, option, word);
	else if (search)
		complain("'%s' names a volume, and a member is needed here; for a file, write ./%s",
			 word, word);
	else if (damage)
		complain("'%s' would become a member file, but it %s", word, damage);
	else if (is_address(word))
		complain("'%s' would become a member file; for a remote copy write "
			 "'rdma://%s?key-file=/PATH' or nbd://%s, or for a file ./%s",
			 word, word, word, word);
	else if (!strcasecmp(word, "missing"))
		complain("only 'pmraid create' can leave a slot 'missing'; name a member, or for a "
			 "file write ./%s",
			 word);
	else if (!strcmp(word, "create"))
		complain("'create' would become a member file; leave it out, or write ./create");
	else
		return true;
	return false;
}

bool newfile_check(const char *const members[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!check_word(members[i]))
			return false;
	return true;
}

/* Whether a word is unlike the other members, as db is in "create db /dev/dax0.0 /dev/dax1.0". */
static bool is_odd_one_out(const char *const members[], size_t count, size_t index)
{
	for (size_t i = 0; i < count; i++)
		if (i != index && (is_uri(members[i]) ||
				   !(strchr(members[i], '/') || is_device_name(members[i]))))
			return false;
	return count > 2;
}

/*
 * Whether a word is a stray number, as in "--level 1 0", and not one of several numbered members.
 */
static bool is_lone_number(const char *const members[], size_t count, size_t index)
{
	for (size_t i = 0; i < count; i++)
		if (size_is_valid(members[i]) != (i == index))
			return false;
	return true;
}

static const char *oddity(const char *const members[], size_t count, size_t index)
{
	const char *word = members[index];

	if (!is_new(word))
		return NULL;
	if (matches("*[*]*", word) || matches("*{*,*}*", word) || matches("*{*..*}*", word))
		return "the shell did not expand it";
	if (matches("*,", word))
		return "its name ends in a comma";
	if (strchr(word, '/'))
		return NULL;
	if (strchr(word, ','))
		return "it looks like a list, which takes spaces and not commas";
	if (strchr(word, '='))
		return "it looks like a setting";
	if (is_lone_number(members, count, index))
		return "it looks like the value of an option";
	if (matches("[\"']*", word) || matches("*[\"']", word))
		return "the shell did not take its quote for one";
	return is_odd_one_out(members, count, index) ? "it is alone in the working directory"
						     : NULL;
}

void newfile_warn(const char *const members[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *why = oddity(members, count, i);

		if (why)
			complain("warning: '%s' is taken for a member file to be made, though %s",
				 members[i], why);
	}
}

bool parse_new_member(const char *option, const char *text, void *target)
{
	if (*text != '-' && paste_skip_dashes(text) != text && is_new(text)) {
		complain("--%s: '%s' starts with a typographic dash; for a file, write ./%s",
			 option, text, text);
		return false;
	}
	if (!newfile_check(&text, 1))
		return false;
	newfile_warn(&text, 1);
	return parse_string(option, text, target);
}
