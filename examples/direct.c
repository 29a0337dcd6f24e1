// SPDX-License-Identifier: BSD-3-Clause
/*
 * Plain loads and stores on a RAID 0 volume: an append-only list that spans both members.
 *
 *	cc direct.c $(pkg-config --cflags --libs libpmraid) -o direct
 *	./direct /dev/shm
 */
#include <libpmraid.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MEMBERS 2
#define BATCH 65536
#define TOTAL (10 * BATCH) /* 5 MiB of values, so more than two chunks */

struct list {
	uint64_t count;
	uint64_t squares[TOTAL];
};

static int complain(void)
{
	(void)fprintf(stderr, "direct: %s\n", pmraid_errormsg());
	return 1;
}

/*
 * Stores through a map are not durable until they are persisted, and only an aligned 8 bytes are
 * atomic. So the values go first and the count last: after a crash, it covers only whole batches.
 */
static int append_batch(struct pmraid *vol, struct list *list)
{
	uint64_t first = list->count;

	for (uint64_t i = first; i < first + BATCH; i++)
		list->squares[i] = i * i;
	if (pmraid_persist(vol, &list->squares[first], BATCH * sizeof(list->squares[0])))
		return complain();
	__atomic_store_n(&list->count, first + BATCH, __ATOMIC_RELEASE);
	return pmraid_persist(vol, &list->count, sizeof(list->count)) ? complain() : 0;
}

/* A new volume reads as zeros, which is an empty list. Closing ends the map. */
static int fill_and_close(struct pmraid *vol)
{
	void *map;
	int failed = 0;

	if (pmraid_map(vol, &map, sizeof(struct list), 0, PMRAID_MAP_WRITE))
		failed = complain();
	for (int i = 0; !failed && i < TOTAL / BATCH; i++)
		failed = append_batch(vol, map);
	return pmraid_close(vol) ? complain() : failed;
}

static int check(const struct list *list)
{
	uint64_t right = 0;

	for (uint64_t i = 0; i < TOTAL; i++)
		right += list->squares[i] == i * i;
	printf("The list has %" PRIu64 " values, and %" PRIu64 " are right\n", list->count, right);
	return list->count != TOTAL || right != TOTAL;
}

/* The address may differ from one map to the next, so keep offsets on a volume, never pointers. */
static int reopen_and_check(const char *const members[])
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts), .flags = PMRAID_OPEN_READONLY };
	struct pmraid *vol;
	void *map;
	int failed;

	if (pmraid_open(&vol, members, MEMBERS, &opts))
		return complain();
	failed = pmraid_map(vol, &map, sizeof(struct list), 0, 0) ? complain() : check(map);
	return pmraid_close(vol) ? complain() : failed;
}

int main(int argc, char **argv)
{
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.level = PMRAID_LEVEL_0,
		.member_bytes = 32 << 20,
	};
	char paths[MEMBERS][PMRAID_PATH_BYTES];
	const char *members[MEMBERS];
	struct pmraid *vol;
	int failed;

	if (argc != 2 || !argv[1][0] || strlen(argv[1]) > PMRAID_PATH_BYTES - 64) {
		(void)fprintf(stderr, "usage: direct DIRECTORY\n");
		return 64;
	}
	for (int i = 0; i < MEMBERS; i++) {
		(void)snprintf(paths[i], sizeof(paths[i]), "%s/direct-%d.%d", argv[1], getpid(), i);
		members[i] = paths[i];
	}

	if (pmraid_create(&vol, members, MEMBERS, &opts))
		return complain();
	failed = fill_and_close(vol) || reopen_and_check(members);

	for (int i = 0; i < MEMBERS; i++)
		unlink(members[i]);
	return failed;
}
