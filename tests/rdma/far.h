/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A mirror of a file and an RDMA member, whose target is a child process that a test can kill or
 * stop.
 *
 * PMRAID_TEST_RDMA  the address of an RDMA device, for programs that are linked with verbs
 */
#ifndef RDMA_FAR_H
#define RDMA_FAR_H

#include "model.h"

#define PATIENCE_MS 120000

struct far {
	struct fixture *fix;
	const char *method; /* the test's initial state */
	struct path file, key_file, listen;
	struct path uri;       /* for the initiator "near" */
	uint64_t target_flags; /* PMRAID_TARGET_DDIO_OFF, unless the test changes it */
	uint64_t timeout_ms;   /* of the next handle */
	pid_t target;	       /* 0 if it is not running */
};

#define FAR_VARIANT(test, method)                                                                  \
	{ #test ": " method, test, far_setup, far_teardown, (void *)(method) }
#define FAR_TEST(test) FAR_VARIANT(test, "general-purpose")
#define FOR_BOTH_METHODS(test) FAR_TEST(test), FAR_VARIANT(test, "appliance")

/* Makes the key and a blank file, and starts nothing. */
int far_setup(void **state);
int far_teardown(void **state);

struct path far_uri(const struct far *far, const char *initiator);

/* Returns once the target listens. */
void far_start(struct far *far);
void far_kill(struct far *far);

/* Starts the target, and creates the mirror with the file in slot 0. */
void far_create(struct far *far, uint64_t flags);

/* Waits for an event of this type, passing over others. The result lasts until the next call. */
const struct pmraid_event *far_await(struct pmraid *vol, enum pmraid_event_type type);

/* Waits until the volume is healthy. Then both files must have the model's bytes. */
void far_assert_mirrored(struct far *far);

#endif
