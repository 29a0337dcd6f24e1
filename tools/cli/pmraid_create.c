/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid-create: the same as "pmraid create". */
#include "command.h"

int main(int argc, char **argv)
{
	command_prepare_process();
	return command_run(&create_command, "pmraid-create", argc - 1, argv + 1);
}
