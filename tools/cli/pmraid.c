/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid: finds the command and runs it. */
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "habits.h"
#include "message.h"
#include "paste.h"
#include "report.h"
#include "suggest.h"

static const struct command *const commands[] = {
	&create_command, &write_command,      &read_command,	 &backup_command,  &status_command,
	&detail_command, &examine_command,    &recover_command,	 &fail_command,	   &replace_command,
	&readd_command,	 &spare_command,      &scrub_command,	 &grow_command,	   &attach_command,
	&detach_command, &rename_command,     &takeover_command, &monitor_command, &wipe_command,
	&list_command,	 &namespaces_command,
};

static void print_overview(FILE *out)
{
	fputs("Usage: pmraid COMMAND [OPTION]... VOLUME\n\n"
	      "Software RAID for persistent memory.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nVOLUME is its members in any order, a directory that holds them, name=NAME or\n"
	      "uuid=UUID. 'pmraid COMMAND --help' lists the options; --version shows the "
	      "version.\n"
	      "\nExamples:\n"
	      "  mkdir /dev/shm/demo\n"
	      "  pmraid create --level 5 --size 64M /dev/shm/demo/{a,b,c}\n"
	      "  echo hello | pmraid write /dev/shm/demo\n"
	      "  pmraid read --length 6 /dev/shm/demo\n"
	      "  pmraid status /dev/shm/demo\n"
	      "  pmraid detail /dev/shm/demo\n",
	      out);
}

/* What other storage tools call some of our commands. */
static const char *command_known_as(const char *name)
{
	static const char *const pairs[][2] = {
		{ "restore", "write" }, { "snapshot", "backup" }, { "dump", "backup" },
		{ "resize", "grow" },	{ "extend", "grow" },	  { "rescue", "recover --force" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (!strcmp(name, pairs[i][0]))
			return pairs[i][1];
	return NULL;
}

/* @argv starts with the command's name. */
static int dispatch(int argc, char **argv)
{
	static char invocation[64];
	const char *name = argv[0];
	struct suggestion nearest = { .typed = paste_skip_dashes(name) };
	const char *habit;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i]->name)) {
			snprintf(invocation, sizeof(invocation), "pmraid %s", name);
			return command_run(commands[i], invocation, argc - 1, argv + 1);
		}
		suggest_consider(&nearest, commands[i]->name);
	}
	suggest_consider(&nearest, "help");
	suggest_consider(&nearest, "version");
	if (command_known_as(name))
		nearest.best = command_known_as(name);
	habit = habit_of_line(argc, argv);
	if (!strcmp(nearest.typed, "resync"))
		complain("a resync needs no command: the application does it, or else 'pmraid "
			 "recover'");
	else if (habit && nearest.best && !nearest.distance)
		complain("unknown command '%s'; did you mean '%s'? %s", name, nearest.best, habit);
	else if (habit && (nearest.typed != name || !nearest.best || nearest.distance > 1))
		complain("unknown command '%s'; %s", name, habit);
	else if (!habit_check_operand(name))
		return STATUS_USAGE;
	else if (nearest.best)
		complain("unknown command '%s'; did you mean '%s'?", name, nearest.best);
	else if (nearest.typed != name)
		complain("expected a command before '%s'; see 'pmraid --help'", name);
	else
		complain("unknown command '%s'; see 'pmraid --help'", name);
	return STATUS_USAGE;
}

static bool is_any_of(const char *arg, const char *word, const char *option, const char *letter)
{
	return !strcmp(arg, word) || !strcmp(arg, option) || !strcmp(arg, letter);
}

static void warn_of_surplus(int argc, char **argv, int used)
{
	for (int i = used; i < argc; i++)
		complain("warning: '%s' is ignored after '%s'", argv[i], argv[used - 1]);
}

int main(int argc, char **argv)
{
	static char help[] = "--help";

	command_prepare_process();
	if (argc < 2) {
		print_overview(stderr);
		return STATUS_USAGE;
	}
	if (is_any_of(argv[1], "version", "--version", "-V")) {
		warn_of_surplus(argc, argv, 2);
		return command_print_version();
	}
	if (!is_any_of(argv[1], "help", "--help", "-h"))
		return dispatch(argc - 1, argv + 1);
	warn_of_surplus(argc, argv, 3);
	if (argc > 2 && !is_any_of(argv[2], "help", "--help", "-h"))
		return dispatch(2, (char *[]){ argv[2], help, NULL });
	print_overview(stdout);
	return report_flush() ? STATUS_OK : STATUS_FAILED;
}
