/* SPDX-License-Identifier: BSD-3-Clause */
/* Table-driven parsing of "--option value" and "--option=value". */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "size.h"

struct cli_option {
	const char *name;  /* without the dashes */
	const char *value; /* its name in the help; NULL for a switch, whose target is a bool */
	const char *help;
	/* Stores the value, or complains and returns false. */
	bool (*parse)(const char *option, const char *text, void *target);
	void *target;
	/* Whether two arguments are one value, as with "64 K". May be NULL. */
	bool (*is_split)(const char *number, const char *unit);
	bool repeats; /* it may be given more than once */
};

#define SWITCH_OPTION(name, target, help) { (name), NULL, (help), NULL, (target), NULL, false }
#define VALUE_OPTION(name, value, parse, target, help)                                             \
	{ (name), (value), (help), (parse), (target), NULL, false }
#define SIZE_OPTION(name, parse, target, help)                                                     \
	{ (name), "SIZE", (help), (parse), (target), size_is_split, false }

#define JSON_OPTION(target) SWITCH_OPTION("json", target, "print the report as JSON")
#define DEGRADED_OPTION(target)                                                                    \
	SWITCH_OPTION("degraded", target, "go on without members that should be there")

/* Fills the targets and moves the operands to the front of @argv, or complains and fails. */
bool options_parse(const struct cli_option *options, int argc, char **argv, size_t *operand_count);

/* These three look at the options of the last options_parse(), and give a name or NULL. */

/* The option that @word spells, whatever its dashes and case, and up to any '='. */
const char *options_spelt(const char *word);
/* The option that @word may be a typo for. */
const char *options_nearest(const char *word);
/* The first option that takes a number and was not given. */
const char *options_lacking_number(void);

void options_print_help(const struct cli_option *options);

#endif
