/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "habits.h"
#include "message.h"
#include "paste.h"
#include "suggest.h"
#include "text.h"

#define MOST_TYPOS 2
#define SHORTEST_TYPO 4

struct parser {
	char **next, **end;
};

static const struct cli_option *known;
static uint64_t seen; /* mask of the options that were given a value */

static uint64_t bit_of(const struct cli_option *option)
{
	return UINT64_C(1) << (option - known);
}

static bool spells(const char *word, const char *name)
{
	for (;; word++, name++) {
		word = paste_skip_dashes(word + strspn(word, "_"));
		name += *name == '-';
		if (!*name)
			return !*word || *word == '=';
		if (tolower((unsigned char)*word) != *name)
			return false;
	}
}

const char *options_spelt(const char *word)
{
	if (*word == '_')
		return NULL;
	for (const struct cli_option *option = known; option->name; option++)
		if (spells(word, option->name))
			return option->name;
	return spells(word, "help") ? "help" : NULL;
}

/* Finds the option that a word may be a typo for. The result's `typed` is no longer valid. */
static struct suggestion find_nearest(const char *word)
{
	const char *start = paste_skip_dashes(word);
	char name[64];
	struct suggestion nearest = { .typed = name };

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(start, "="), start);
	for (const struct cli_option *option = known; option->name; option++)
		suggest_consider(&nearest, option->name);
	suggest_consider(&nearest, "help");
	suggest_consider(&nearest, "version");
	nearest.typed = NULL;
	return nearest;
}

const char *options_nearest(const char *word)
{
	struct suggestion nearest = find_nearest(word);

	/* Short words, and numbered ones such as slot1, are what people call their members. */
	if (strlen(word) < SHORTEST_TYPO || strpbrk(word, "0123456789"))
		return NULL;
	return nearest.distance <= MOST_TYPOS ? nearest.best : NULL;
}

const char *options_lacking_number(void)
{
	for (const struct cli_option *option = known; option->name; option++)
		if (option->value && !(seen & bit_of(option)) &&
		    (!strcmp(option->value, "N") || !strcmp(option->value, "SIZE")))
			return option->name;
	return NULL;
}

static const struct cli_option *find_option(const char *arg)
{
	size_t len = strcspn(arg, "=");
	const char *meant = options_spelt(arg);
	const char *habit = meant ? NULL : habit_of_option(arg);

	for (const struct cli_option *option = known; option->name; option++)
		if (len == 2 + strlen(option->name) && !strncmp(arg, "--", 2) &&
		    !strncmp(arg + 2, option->name, len - 2))
			return option;
	if (!meant)
		meant = find_nearest(arg).best;
	if (habit)
		complain("unknown option '%.*s'; %s", (int)len, arg, habit);
	else if (meant)
		complain("unknown option '%.*s'; did you mean --%s?", (int)len, arg, meant);
	else
		complain("unknown option '%.*s'; see --help", (int)len, arg);
	return NULL;
}

static bool starts_with_dash(const char *arg)
{
	return paste_skip_dashes(arg) != arg;
}

/* Whether an option's value was left out, and this is the next option. */
static bool is_next_option(const char *arg)
{
	return !strncmp(arg, "--", 2) || (starts_with_dash(arg) && options_spelt(arg));
}

/* A word processor turns "--" into one long dash. The word is a path only if there is such a file.
 */
static bool check_operand(const char *arg)
{
	const char *meant = find_nearest(arg).best;

	if (!starts_with_dash(arg) || !access(arg, F_OK))
		return true;
	complain("'%s' starts with a typographic dash; type --%s, or ./%s for a file", arg,
		 meant ? meant : "OPTION", arg);
	return false;
}

/* The shell splits "--chunk 64 K" in three, and K must not be taken for a member. */
static bool parse_split_value(struct parser *parser, const struct cli_option *option,
			      const char *number)
{
	const char *unit = *parser->next++;
	char joined[128];

	if (!access(unit, F_OK)) {
		complain("'%s' could be a unit or a path; write --%s %s%s, or ./%s", unit,
			 option->name, number, unit, unit);
		return false;
	}
	if (snprintf(joined, sizeof(joined), "%s %s", number, unit) >= (int)sizeof(joined)) {
		complain("--%s: '%s' has too many digits", option->name, number);
		return false;
	}
	return option->parse(option->name, joined, option->target);
}

static bool parse_value(struct parser *parser, const struct cli_option *option, const char *text)
{
	if (!text && parser->next < parser->end && !is_next_option(*parser->next))
		text = *parser->next++;
	if (!text || !*text) {
		complain("--%s needs a value: --%s %s", option->name, option->name, option->value);
		return false;
	}
	if (seen & bit_of(option) && !option->repeats) {
		complain("--%s is given twice; keep one", option->name);
		return false;
	}
	seen |= bit_of(option);
	if (option->is_split && parser->next < parser->end && option->is_split(text, *parser->next))
		return parse_split_value(parser, option, text);
	return option->parse(option->name, text, option->target);
}

/* In "--force no" the switch would be on, and "no" a member. */
static bool check_word_after_switch(struct parser *parser, const struct cli_option *option)
{
	static const char *const noes[] = { "no", "false", "off", NULL };
	static const char *const yeses[] = { "true", "on", "yes", NULL };
	const char *word = *parser->next;

	if (!access(word, F_OK))
		return true;
	if (text_is_among(word, noes)) {
		complain("--%s takes no value; leave it out to mean '%s', or write ./%s for a file",
			 option->name, word, word);
		return false;
	}
	/* "--force yes" may as well lack the dashes of --yes. */
	if (text_is_among(word, yeses) && !options_spelt(word)) {
		complain("warning: --%s takes no value, so '%s' is ignored", option->name, word);
		parser->next++;
	}
	return true;
}

static bool parse_option(struct parser *parser, const char *arg)
{
	const struct cli_option *option = find_option(arg);
	const char *equals = strchr(arg, '=');

	if (!option)
		return false;
	if (option->value)
		return parse_value(parser, option, equals ? equals + 1 : NULL);
	if (equals) {
		complain("--%s takes no value", option->name);
		return false;
	}
	*(bool *)option->target = true;
	return parser->next == parser->end || check_word_after_switch(parser, option);
}

bool options_parse(const struct cli_option *options, int argc, char **argv, size_t *operand_count)
{
	struct parser parser = { .next = argv, .end = argv + argc };
	bool only_operands = false;

	known = options;
	seen = 0;
	*operand_count = 0;
	while (parser.next < parser.end) {
		char *arg = *parser.next++;

		if (!*arg) {
			complain("an argument is empty; is a shell variable unset?");
			return false;
		}
		if (!only_operands && arg[0] != '-' && !check_operand(arg))
			return false;
		if (!habit_check_operand(arg))
			return false;
		if (only_operands || arg[0] != '-')
			argv[(*operand_count)++] = arg;
		else if (!strcmp(arg, "--"))
			only_operands = true;
		else if (!parse_option(&parser, arg))
			return false;
	}
	return true;
}

static void print_option(const char *name, const char *value, const char *help)
{
	char left[64];

	snprintf(left, sizeof(left), "--%s %s", name, value ? value : "");
	printf("  %-19s %s\n", left, help);
}

void options_print_help(const struct cli_option *options)
{
	for (const struct cli_option *option = options; option->name; option++)
		print_option(option->name, option->value, option->help);
	print_option("help", NULL, "show this help");
	print_option("version", NULL, "show the version");
}
