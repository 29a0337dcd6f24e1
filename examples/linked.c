// SPDX-License-Identifier: BSD-3-Clause
/*
 * A sorted linked list in a writable map of a mirror. It adds the numbers on standard input, and
 * then prints the list. A number that it has called "added" survives a crash, and the loss of
 * either member, also while it runs.
 *
 *	cc linked.c $(pkg-config --cflags --libs libpmraid) -o linked
 *	mkdir /dev/shm/list
 *	shuf -i 1-20 -n 5 | ./linked /dev/shm/list
 *	rm /dev/shm/list/linked.0
 *	shuf -i 1-20 -n 5 | ./linked /dev/shm/list
 */
#include <libpmraid.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MEMBERS 2
#define MAP_BYTES (4U << 20)
#define MOST_TRIES 3

/*
 * A map has another address each time, so a link is an offset, with 0 for the end. The node at
 * offset 0 is only the list's head. A new volume reads as zeros, which is an empty list.
 */
struct node {
	uint64_t next, key;
};

static struct pmraid *vol;
static char *volatile map; /* NULL until it is mapped, and after a revocation */
static uint64_t used;	   /* Nodes from this offset on are free. Recovery works it out. */
static sigjmp_buf revoked;

static struct node *node_at(uint64_t offset)
{
	return (struct node *)(map + offset);
}

static int complain(int rc)
{
	(void)fprintf(stderr, "linked: %s\n", pmraid_errormsg());
	return rc;
}

/* A node is durable before the link that leads to it, and a link is one word: all old or all new.
 */
static int insert(uint64_t key)
{
	struct node *before = node_at(0), *node = node_at(used);
	int rc;

	while (before->next && node_at(before->next)->key <= key)
		before = node_at(before->next);
	if (before != node_at(0) && before->key == key)
		return 0;
	if (used == MAP_BYTES) {
		(void)fprintf(stderr, "linked: the list is full; start one in another directory\n");
		return -ENOSPC;
	}
	*node = (struct node){ before->next, key };
	rc = pmraid_persist(vol, node, sizeof(*node));
	if (rc)
		return complain(rc);
	__atomic_store_n(&before->next, used, __ATOMIC_RELEASE);
	used += sizeof(*node);
	rc = pmraid_persist(vol, &before->next, sizeof(before->next));
	return rc ? complain(rc) : 0;
}

/*
 * A crash may leave the last link new in one copy and old in the other. Persisting each link that
 * is read here settles it, so that the list can be built on without waiting for the resync.
 */
static int map_and_recover(void)
{
	uint64_t offset = 0, count = 0;
	void *addr;
	int rc = pmraid_map(vol, &addr, MAP_BYTES, 0, PMRAID_MAP_WRITE), drained;

	if (rc)
		return complain(rc);
	map = addr;
	used = 0;
	do {
		if (offset % sizeof(struct node) || offset >= MAP_BYTES ||
		    ++count > MAP_BYTES / sizeof(struct node)) {
			(void)fprintf(stderr, "linked: the volume holds something else\n");
			return -EINVAL;
		}
		if (offset >= used)
			used = offset + sizeof(struct node);
		rc = pmraid_flush(vol, &node_at(offset)->next, sizeof(uint64_t));
		offset = node_at(offset)->next;
	} while (!rc && offset);
	drained = pmraid_drain(vol);
	return rc || drained ? complain(rc ? rc : drained) : 0;
}

/* A second try goes on from where the first had got to. */
static int print(uint64_t unused)
{
	static volatile uint64_t printed;
	uint64_t count = 0;

	(void)unused;
	for (uint64_t at = node_at(0)->next; at; at = node_at(at)->next) {
		if (++count <= printed)
			continue;
		printf("has %" PRIu64 "\n", node_at(at)->key);
		printed = count;
	}
	return 0;
}

/* The library passes on the faults that it cannot mend. Any outside the map ends the program. */
static void on_sigbus(int signo, siginfo_t *info, void *context)
{
	(void)context;
	if (map && (uintptr_t)info->si_addr - (uintptr_t)map < MAP_BYTES)
		siglongjmp(revoked, 1);
	(void)signal(signo, SIG_DFL);
	(void)raise(signo);
}

/* Once the map has lost its primary, a load or a store gives SIGBUS, and a persist gives -EIO. */
static int try_once(int (*operation)(uint64_t), uint64_t key)
{
	int rc;

	if (sigsetjmp(revoked, 1))
		return -EIO;
	rc = map ? 0 : map_and_recover();
	return rc ? rc : operation(key);
}

/* A revocation is a power cut for the map, so what follows it is the recovery from a crash. */
static int run(int (*operation)(uint64_t), uint64_t key)
{
	int rc = -EIO;

	for (int tries = 0; rc == -EIO && tries < MOST_TRIES; tries++) {
		rc = try_once(operation, key);
		if (rc == -EIO && map) {
			(void)fprintf(stderr, "linked: the map was revoked\n");
			(void)pmraid_unmap(vol, map); /* it is gone even if this fails */
			map = NULL;
		}
	}
	return rc;
}

static int add_input(void)
{
	char line[64], *end;

	while (fgets(line, sizeof(line), stdin)) {
		uint64_t key;

		errno = 0;
		key = strtoull(line, &end, 10);
		if (errno || !isdigit((unsigned char)line[0]) || (*end && *end != '\n')) {
			(void)fprintf(stderr, "linked: give one whole number on each line\n");
			return 1;
		}
		if (run(insert, key) || printf("added %" PRIu64 "\n", key) < 0 || fflush(stdout))
			return 1;
	}
	return 0;
}

static int open_or_create(const char *directory)
{
	const struct pmraid_open_opts open_opts = { .sz = sizeof(open_opts),
						    .flags = PMRAID_OPEN_DEGRADED };
	const struct pmraid_create_opts create_opts = { .sz = sizeof(create_opts),
							.level = PMRAID_LEVEL_1,
							.member_bytes = 32 << 20 };
	char paths[MEMBERS][PMRAID_PATH_BYTES];
	const char *members[MEMBERS];
	int rc;

	for (int i = 0; i < MEMBERS; i++) {
		(void)snprintf(paths[i], sizeof(paths[i]), "%s/linked.%d", directory, i);
		members[i] = paths[i];
	}
	rc = pmraid_open(&vol, members, MEMBERS, &open_opts);
	if (rc == -ENOENT)
		rc = pmraid_create(&vol, members, MEMBERS, &create_opts);
	return rc ? complain(rc) : 0;
}

int main(int argc, char **argv)
{
	const struct sigaction action = { .sa_sigaction = on_sigbus, .sa_flags = SA_SIGINFO };
	int failed;

	if (argc != 2 || !argv[1][0] || strlen(argv[1]) > PMRAID_PATH_BYTES - 64) {
		(void)fprintf(stderr, "usage: linked DIRECTORY <NUMBERS\n");
		return 64;
	}
	/* The handler comes first, so that the open puts the library's in front of it. */
	if (sigaction(SIGBUS, &action, NULL) || open_or_create(argv[1]))
		return 1;
	failed = add_input() || run(print, 0);
	return pmraid_close(vol) ? complain(1) : failed;
}
