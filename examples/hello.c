// SPDX-License-Identifier: BSD-3-Clause
/*
 * Store a greeting on a RAID 5 volume, lose a member, and read the greeting back.
 *
 *	cc hello.c $(pkg-config --cflags --libs libpmraid) -o hello
 *	./hello /dev/shm
 */
#include <libpmraid.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MEMBERS 3

static const char greeting[] = "Hello, persistent world";

static int complain(void)
{
	(void)fprintf(stderr, "hello: %s\n", pmraid_errormsg());
	return 1;
}

/* The greeting is durable as soon as pmraid_write() returns. */
static int store_and_close(struct pmraid *vol)
{
	int failed = 0;

	if (pmraid_write(vol, greeting, sizeof(greeting), 0, 0))
		failed = complain();
	if (pmraid_close(vol))
		failed = complain();
	return failed;
}

/* The first member holds the greeting. Without it, the bytes are computed from the other two. */
static int load_without_first(const char *const members[])
{
	const struct pmraid_open_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED,
	};
	char text[sizeof(greeting)];
	struct pmraid *vol;
	int failed;

	if (pmraid_open(&vol, members + 1, MEMBERS - 1, &opts))
		return complain();
	if (pmraid_read(vol, text, sizeof(text), 0)) {
		failed = complain();
	} else {
		printf("Read without %s: %.*s\n", members[0], (int)sizeof(text), text);
		failed = memcmp(text, greeting, sizeof(text)) != 0;
	}
	if (pmraid_close(vol))
		failed = complain();
	return failed;
}

int main(int argc, char **argv)
{
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.level = PMRAID_LEVEL_5,
		.member_bytes = 32 << 20,
	};
	char paths[MEMBERS][PMRAID_PATH_BYTES];
	const char *members[MEMBERS];
	struct pmraid *vol;
	int failed;

	if (argc != 2 || !argv[1][0] || strlen(argv[1]) > PMRAID_PATH_BYTES - 64) {
		(void)fprintf(stderr, "usage: hello DIRECTORY\n");
		return 64;
	}
	for (int i = 0; i < MEMBERS; i++) {
		(void)snprintf(paths[i], sizeof(paths[i]), "%s/hello-%d.%d", argv[1], getpid(), i);
		members[i] = paths[i];
	}

	if (pmraid_create(&vol, members, MEMBERS, &opts))
		return complain();
	failed = store_and_close(vol) || load_without_first(members);

	for (int i = 0; i < MEMBERS; i++)
		unlink(members[i]);
	return failed;
}
