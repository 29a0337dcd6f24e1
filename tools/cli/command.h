/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands. A new one is a file of its own, a line here and a line in the table. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stddef.h>

#include "options.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

enum {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 64,
	/* Of the commands that judge a volume. */
	STATUS_DEGRADED = 1,
	STATUS_UNUSABLE = 2,
	STATUS_UNKNOWN = 4
};

struct command {
	const char *name;
	const char *summary;
	const char *operands; /* as the usage line shows them, in [] if optional; NULL for none */
	const char *description;
	const char *examples;
	const struct cli_option *options; /* ends with an empty entry */
	/* Complains and returns false if the operands are bad usage. May be NULL. */
	bool (*check)(const char *const operands[], size_t count);
	int (*run)(const char *const operands[], size_t count); /* returns a STATUS_* */
};

extern const struct command create_command;
extern const struct command write_command;
extern const struct command read_command;
extern const struct command backup_command;
extern const struct command status_command;
extern const struct command detail_command;
extern const struct command examine_command;
extern const struct command list_command;
extern const struct command namespaces_command;
extern const struct command recover_command;
extern const struct command fail_command;
extern const struct command replace_command;
extern const struct command readd_command;
extern const struct command spare_command;
extern const struct command scrub_command;
extern const struct command grow_command;
extern const struct command attach_command;
extern const struct command detach_command;
extern const struct command rename_command;
extern const struct command takeover_command;
extern const struct command monitor_command;
extern const struct command wipe_command;

/* How a command that judges a volume exits when pmraid_open() gave @err. */
int status_of_refusal(int err);

/* Runs @command, which the user called as @invocation, on the arguments that follow its name. */
int command_run(const struct command *command, const char *invocation, int argc, char **argv);

int command_print_version(void);

/* Call first: makes output errors reportable, and keeps members off descriptors 0 to 2. */
void command_prepare_process(void);

#endif
