/* SPDX-License-Identifier: BSD-3-Clause */
#include "paste.h"

#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

/* Hyphen-minus, U+2010 to U+2015, the minus sign, and the soft and full-width hyphens. */
static const char *const dashes[] = { "-",	"\u2010", "\u2011", "\u2012", "\u2013", "\u2014",
				      "\u2015", "\u2212", "\u00ad", "\uff0d", NULL };
/* Space and tab, and the no-break, figure, thin, narrow and zero-width spaces. */
static const char *const spaces[] = { " ",	"\t",	  NO_BREAK_SPACE, "\u2007",
				      "\u2009", "\u202f", "\u200b",	  NULL };
static const char *const quotes[] = { "\u2018", "\u2019", "\u201a", "\u201c", "\u201d",
				      "\u201e", "\u00ab", "\u00bb", NULL };

static size_t len_at(const char *text, const char *const marks[])
{
	for (; *marks; marks++)
		if (!strncmp(text, *marks, strlen(*marks)))
			return strlen(*marks);
	return 0;
}

static const char *skip(const char *text, const char *const marks[])
{
	while (len_at(text, marks))
		text += len_at(text, marks);
	return text;
}

const char *paste_skip_dashes(const char *text)
{
	return skip(text, dashes);
}

const char *paste_skip_spaces(const char *text)
{
	return skip(text, spaces);
}

bool paste_is_quoted(const char *word)
{
	for (const char *at = word; *at; at++)
		if (len_at(at, quotes) && (at == word || !at[len_at(at, quotes)]))
			return true;
	return false;
}

const char *paste_damage(const char *word)
{
	const char *joint = strstr(word, NO_BREAK_SPACE);
	const char *start = paste_skip_spaces(word);

	if (!*start)
		return "is blank; remove any space after a backslash";
	if (word[strlen(word) - 1] == '\r')
		return "ends in a carriage return; save the script with Unix line ends";
	if ((start != word && len_at(start, dashes)) ||
	    (joint && len_at(paste_skip_spaces(joint), dashes)))
		return "has a space that the shell did not split at; type the spaces again";
	if (paste_is_quoted(word) && (len_at(word, quotes) || !strchr(word, '/')))
		return "has a typographic quotation mark; type the quotes again, as ' or \"";
	return NULL;
}
