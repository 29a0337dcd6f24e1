/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * displacing-application VOLUME: holds the volume until standard input ends, and takes the
 * library's SIGBUS handler away when a byte comes.
 */
#include <libpmraid.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct pmraid *vol;

	if (argc != 2 || pmraid_open(&vol, (const char *const *)argv + 1, 1, NULL))
		return 1;
	while (getchar() != EOF)
		(void)signal(SIGBUS, SIG_DFL);
	return pmraid_close(vol) != 0;
}
