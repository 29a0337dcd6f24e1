/* SPDX-License-Identifier: BSD-3-Clause */
/* member_health MEMBER: prints whether its device gives a shutdown count, and its bad blocks. */
#include <stdio.h>

#include "member/member.h"

int main(int argc, char *argv[])
{
	struct member_health health;
	struct member *member;

	if (argc != 2) {
		fprintf(stderr, "usage: member_health MEMBER\n");
		return 64;
	}
	if (member_open(argv[1], MEMBER_INSPECT, NULL, &member)) {
		fprintf(stderr, "%s\n", pmraid_errormsg());
		return 1;
	}
	member_read_health(member, &health);
	printf("count %s, bad blocks %s\n", health.device_id ? "known" : "unknown",
	       health.lists_bad_blocks ? "known" : "unknown");
	member_close(member);
	return 0;
}
