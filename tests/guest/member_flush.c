/* SPDX-License-Identifier: BSD-3-Clause */
/* member_flush MEMBER: prints what its stores need besides a fence. */
#include <stdio.h>

#include "member/member.h"

int main(int argc, char *argv[])
{
	struct member *member = NULL;

	if (argc != 2 || member_open(argv[1], MEMBER_INSPECT, NULL, &member)) {
		fprintf(stderr, "member_flush MEMBER: %s\n", pmraid_errormsg());
		return 1;
	}
	puts(member->sync ? "msync" : member->flush ? "flush" : "nothing");
	member_close(member);
	return 0;
}
