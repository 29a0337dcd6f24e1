// SPDX-License-Identifier: BSD-3-Clause
/*
 * React to a volume's events: when a member of a mirror fails, put a new one in its place.
 *
 *	cc events.c $(pkg-config --cflags --libs libpmraid) -o events
 *	./events /dev/shm
 */
#include <libpmraid.h>

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum file {
	FIRST,
	SECOND,
	REPLACEMENT,
	FILES
};

enum outcome {
	MENDED,
	BROKEN,
	WAITING
};

static const char treasure[] = "Outlives both of the members that it was written to";
static char paths[FILES][PMRAID_PATH_BYTES];

static int complain(void)
{
	(void)fprintf(stderr, "events: %s\n", pmraid_errormsg());
	return BROKEN;
}

static int react(struct pmraid *vol, const struct pmraid_event *event)
{
	printf("Event: %s\n", event->message);
	switch (event->type) {
	case PMRAID_EVENT_MEMBER_FAILED:
		/* This returns at once: the library's own thread does the copying. */
		return pmraid_replace(vol, event->slot, paths[REPLACEMENT], 0) ? complain()
									       : WAITING;
	case PMRAID_EVENT_REBUILD_FINISHED:
		return MENDED;
	case PMRAID_EVENT_REBUILD_FAILED:
	case PMRAID_EVENT_VOLUME_FAILED:
		return BROKEN;
	default:
		return WAITING;
	}
}

/* A server would add the descriptor to the loop that it already has. */
static int watch(struct pmraid *vol)
{
	struct pollfd ready = { .fd = pmraid_event_fd(vol), .events = POLLIN };
	struct pmraid_event event = { .sz = sizeof(event) };
	int outcome = ready.fd < 0 ? complain() : WAITING;

	while (outcome == WAITING) {
		if (poll(&ready, 1, -1) < 0 && errno != EINTR) {
			perror("events: poll");
			return BROKEN;
		}
		while (outcome == WAITING && !pmraid_event_next(vol, &event))
			outcome = react(vol, &event);
	}
	return outcome;
}

/* With the file cut short, the next access faults, as it does when a device goes away. */
static int lose_first_member(struct pmraid *vol)
{
	if (truncate(paths[FIRST], 0)) {
		perror(paths[FIRST]);
		return BROKEN;
	}
	/* The write meets the fault, and succeeds on the other member. */
	return pmraid_write(vol, "more", 4, sizeof(treasure), 0) ? complain() : 0;
}

static int read_from_replacement(struct pmraid *vol)
{
	char text[sizeof(treasure)];

	if (pmraid_fail(vol, SECOND) || pmraid_read(vol, text, sizeof(text), 0))
		return complain();
	printf("Read from %s: %.*s\n", paths[REPLACEMENT], (int)sizeof(text), text);
	return memcmp(text, treasure, sizeof(text)) != 0;
}

int main(int argc, char **argv)
{
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.level = PMRAID_LEVEL_1,
		.member_bytes = 32 << 20,
	};
	const char *members[] = { paths[FIRST], paths[SECOND] };
	struct pmraid *vol;
	int failed;

	if (argc != 2 || !argv[1][0] || strlen(argv[1]) > PMRAID_PATH_BYTES - 64) {
		(void)fprintf(stderr, "usage: events DIRECTORY\n");
		return 64;
	}
	for (int i = 0; i < FILES; i++)
		(void)snprintf(paths[i], sizeof(paths[i]), "%s/events-%d.%d", argv[1], getpid(), i);

	if (pmraid_create(&vol, members, 2, &opts))
		return complain();
	if (pmraid_write(vol, treasure, sizeof(treasure), 0, 0))
		failed = complain();
	else
		failed = lose_first_member(vol) || watch(vol) || read_from_replacement(vol);
	if (pmraid_close(vol))
		failed = complain();

	for (int i = 0; i < FILES; i++)
		unlink(paths[i]);
	return failed;
}
