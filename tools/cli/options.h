/* SPDX-License-Identifier: BSD-3-Clause */
/* Table-driven parsing of "--option value" and "--option=value". */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct cli_option {
	const char *name;  /* without the dashes */
	const char *value; /* its name in the help; NULL for a switch, whose target is a bool */
	const char *help;
	/* Stores the value, or complains and returns false. */
	bool (*parse)(const char *option, const char *text, void *target);
	void *target;
	bool takes_unit; /* "64 K" may come as two arguments */
};

#define SWITCH_OPTION(name, target, help)                                                          \
	{                                                                                          \
		(name), NULL, (help), NULL, (target), false                                        \
	}
#define VALUE_OPTION(name, value, parse, target, help)                                             \
	{                                                                                          \
		(name), (value), (help), (parse), (target), false                                  \
	}
#define SIZE_OPTION(name, parse, target, help)                                                     \
	{                                                                                          \
		(name), "SIZE", (help), (parse), (target), true                                    \
	}

#define JSON_OPTION(target) SWITCH_OPTION("json", target, "print the report as JSON")
#define DEGRADED_OPTION(target)                                                                    \
	SWITCH_OPTION("degraded", target, "go on without members that should be there")

/* Fills the targets and moves the operands to the front of @argv, or complains and fails. */
bool options_parse(const struct cli_option *options, int argc, char **argv, size_t *operand_count);

void options_print_help(const struct cli_option *options);

#endif
