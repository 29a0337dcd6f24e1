/* SPDX-License-Identifier: BSD-3-Clause */
/* What happens around every command: help, version and the command line. */
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <libpmraid.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "report.h"

void command_prepare_process(void)
{
	/*
	 * A member opened as descriptor 2 would get our messages, so fill 0 to 2 with unusable
	 * ones.
	 */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
			_exit(STATUS_FAILED);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

int status_of_refusal(int err)
{
	return err == -EIO || err == -ENOTRECOVERABLE ? STATUS_UNUSABLE : STATUS_UNKNOWN;
}

int command_print_version(void)
{
	printf("pmraid %s\n", pmraid_version());
	return report_flush() ? STATUS_OK : STATUS_FAILED;
}

static int print_help(const struct command *command, const char *invocation)
{
	printf("Usage: %s [OPTION]... %s\n\n%s\nOptions:\n", invocation,
	       command->operands ? command->operands : "", command->description);
	options_print_help(command->options);
	printf("\nExamples:\n%s", command->examples);
	return report_flush() ? STATUS_OK : STATUS_FAILED;
}

static bool has_option(int argc, char **argv, const char *name, const char *letter)
{
	for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (!strcmp(argv[i], name) || !strcmp(argv[i], letter))
			return true;
	return false;
}

int command_run(const struct command *command, const char *invocation, int argc, char **argv)
{
	bool help = has_option(argc, argv, "--help", "-h");
	size_t count;

	message_set_program(invocation);
	if (help || has_option(argc, argv, "--version", "-V")) {
		if (argc > 1)
			complain("warning: --%s does nothing else, so the other words are ignored",
				 help ? "help" : "version");
		return help ? print_help(command, invocation) : command_print_version();
	}
	if (!options_parse(command->options, argc, argv, &count))
		return STATUS_USAGE;
	if (command->operands && command->operands[0] != '[' && !count) {
		complain("expected %s; see '%s --help'", command->operands, invocation);
		return STATUS_USAGE;
	}
	if (!command->operands && count) {
		complain("unexpected argument '%s'; see '%s --help'", argv[0], invocation);
		return STATUS_USAGE;
	}
	if (command->check && !command->check((const char *const *)argv, count))
		return STATUS_USAGE;
	return command->run((const char *const *)argv, count);
}
