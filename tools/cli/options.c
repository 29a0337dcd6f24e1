/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "size.h"
#include "suggest.h"

struct parser {
	const struct cli_option *options;
	char **next, **end;
	uint64_t seen; /* mask of the options given */
};

static const struct cli_option *find_option(const struct cli_option *options, const char *arg)
{
	size_t dashes = strspn(arg, "-");
	int len = (int)strcspn(arg, "=");
	char name[64];
	struct suggestion nearest = { .typed = name };

	snprintf(name, sizeof(name), "%.*s", len - (int)dashes, arg + dashes);
	for (const struct cli_option *option = options; option->name; option++) {
		if (dashes == 2 && !strcmp(name, option->name))
			return option;
		suggest_consider(&nearest, option->name);
	}
	suggest_consider(&nearest, "help");
	suggest_consider(&nearest, "version");
	if (nearest.best)
		complain("unknown option '%.*s'; did you mean --%s?", len, arg, nearest.best);
	else
		complain("unknown option '%.*s'; see --help", len, arg);
	return NULL;
}

/* The shell splits "--chunk 64 K" in three, and K must not be taken for a member. */
static bool parse_split_size(struct parser *parser, const struct cli_option *option,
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
	uint64_t bit = UINT64_C(1) << (option - parser->options);

	if (!text && parser->next < parser->end && strncmp(*parser->next, "--", 2) != 0)
		text = *parser->next++;
	if (!text || !*text) {
		complain("--%s needs a value: --%s %s", option->name, option->name, option->value);
		return false;
	}
	if (parser->seen & bit) {
		complain("--%s is given twice; keep one", option->name);
		return false;
	}
	parser->seen |= bit;
	if (option->takes_unit && parser->next < parser->end && size_is_split(text, *parser->next))
		return parse_split_size(parser, option, text);
	return option->parse(option->name, text, option->target);
}

static bool parse_option(struct parser *parser, const char *arg)
{
	const struct cli_option *option = find_option(parser->options, arg);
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
	return true;
}

bool options_parse(const struct cli_option *options, int argc, char **argv, size_t *operand_count)
{
	struct parser parser = { .options = options, .next = argv, .end = argv + argc };
	bool only_operands = false;

	*operand_count = 0;
	while (parser.next < parser.end) {
		char *arg = *parser.next++;

		if (!*arg) {
			complain("an argument is empty; is a shell variable unset?");
			return false;
		}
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
