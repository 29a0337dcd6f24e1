/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the tests over sockets add to far.h: a second target, threads that write, and a target on a
 * thread of the test's own, whose memory can be poisoned and whose log is kept.
 */
#ifndef RDMA_RIG_H
#define RDMA_RIG_H

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "../member/nbd/load.h"
#include "../member/nbd/server.h"
#undef PATIENCE_MS /* far.h has more */
#include "far.h"
#include "inject.h"
#include "socket_fabric.h"

/* What one entry of the dirty map covers on members of this size. */
#define REGION_BYTES (64 * KIB)
/* For tests of the timeout itself. */
#define SHORT_TIMEOUT_MS 1000

struct rig {
	struct far *far;
	struct fixture *fix;
	struct far second; /* another file and address, with the same key; not started */
	struct load load;

	struct pmraid_target *target; /* on `thread`; or NULL */
	pthread_t thread;
	int stop_fd;
	pthread_mutex_t log_mutex;
	char log[16 * KIB]; /* as much of its start as fits */
};

#define RIG_VARIANT(test, method)                                                                  \
	{ #test ": " method, test, rig_setup, rig_teardown, (void *)(method) }
#define RIG_TEST(test) RIG_VARIANT(test, "general-purpose")
#define RIG_FOR_BOTH_METHODS(test) RIG_TEST(test), RIG_VARIANT(test, "appliance")

int rig_setup(void **state);
int rig_teardown(void **state);

bool rig_is_appliance(const struct rig *rig);

/* Serves the far file from this process. */
int rig_try_serve(struct rig *rig);
void rig_serve(struct rig *rig);
void rig_stop_serving(struct rig *rig);
/* How often its log has these words. */
unsigned rig_logged(struct rig *rig, const char *words);

/*
 * Creates a volume, and starts no target. @layout has a letter for each slot: L for a file, R for
 * the far member, S for the second.
 */
int rig_try_create(struct rig *rig, enum pmraid_level level, const char *layout, uint64_t flags);
/* Makes a mirror of a file and the far member, whose target is a child unless one is running. */
void rig_create(struct rig *rig, uint64_t flags);

/* Closes the handle if there is one, and opens the members in the mask @slots. */
int rig_try_open(struct rig *rig, uint64_t slots, uint64_t flags);
/* Reopens with SHORT_TIMEOUT_MS, and again if a busy machine makes the open itself miss that. */
void rig_reopen_impatient(struct rig *rig);
/* Opens the far member alone, by this URI. */
int open_far(struct pmraid **vol, const char *uri, uint64_t flags);
/* pmraid_takeover(), with patience. */
int take_over(const char *member);

/* Takes the event of a member's failure, which must mention @cause. */
void await_failure(struct rig *rig, const char *cause);
/* far_assert_mirrored(). Return: the bytes that the last rebuild copied. */
uint64_t await_mirror(struct rig *rig);
/* Scrubs with repair. Return: the bytes that were repaired. */
uint64_t rig_scrub(struct rig *rig);

/* Of every byte. */
uint64_t file_digest(const char *path);

#endif
