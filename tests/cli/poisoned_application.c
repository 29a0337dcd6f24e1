/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * poisoned-application VOLUME: holds the volume until standard input ends, with the first block of
 * slot 0's data poisoned. It makes the file "poisoned" when that is so.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "inject.h"

int main(int argc, char **argv)
{
	struct pmraid_member_info member;
	struct pmraid *vol;

	if (argc != 2 || pmraid_open(&vol, (const char *const *)argv + 1, 1, NULL))
		return 1;
	member = member_info(vol, 0);
	poison_file(member.path, member.data_offset);
	if (close(creat("poisoned", 0600)))
		return 1;
	while (getchar() != EOF)
		;
	return pmraid_close(vol) != 0;
}
