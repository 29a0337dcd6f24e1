/* SPDX-License-Identifier: BSD-3-Clause */
/* A fixture whose members may be exports, and the threads that keep writing to it. */
#ifndef NBD_RIG_H
#define NBD_RIG_H

#include "load.h"
#include "model.h"
#include "server.h"

#define MOST_SLOTS 4
/* What one entry of the dirty map covers on members of this size. */
#define REGION_BYTES (64 * KIB)
/* The part of the volume that the threads write to, and the writers that are to be killed. */
#define SPAN_BYTES MIB
/* For tests of the timeout itself. */
#define SHORT_TIMEOUT_MS 1000

struct rig {
	struct fixture *fix;
	struct server servers[MOST_SLOTS]; /* by slot */
	struct server *far;		   /* the server of the last remote slot */
	struct load load;
	uint64_t timeout_ms; /* of the next handle; PATIENCE_MS unless a test changes it */
	uint64_t flags;	     /* of the handle */
	const void *variant; /* the test's initial state */
};

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)
#define RIG_VARIANT(test, name, variant)                                                           \
	{ #test ": " name, test, rig_setup, rig_teardown, (void *)(variant) }
/* A test that PMRAID_TEST_QUICK leaves out: it waits, and another takes nearly the same paths. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is an initialiser */
#define SLOW(test) skip_if_quick((struct CMUnitTest)test)
struct CMUnitTest skip_if_quick(struct CMUnitTest test);
int rig_setup(void **state);
int rig_teardown(void **state);

/* @layout has a letter for each slot: L for a file, R for an export. No server is started. */
void rig_plan(struct rig *rig, enum pmraid_level level, const char *layout);
void rig_serve(struct rig *rig, const char *options);
/* Creates the volume, naming the servers by the URIs that they have now. */
int rig_try_create(struct rig *rig, uint64_t flags);
/* Plans, starts and creates a level 1 volume with a file in slot 0 and an export in slot 1. */
void rig_start_mirror(struct rig *rig, const char *options, uint64_t flags);

/* Closes the handle if there is one, and opens the members in the mask @slots. */
int rig_try_open(struct rig *rig, uint64_t slots, uint64_t flags);
void rig_reopen(struct rig *rig, uint64_t flags);
/* Reopens with SHORT_TIMEOUT_MS, and again if a busy machine makes the open itself miss that. */
void rig_reopen_impatient(struct rig *rig, uint64_t flags);
/* The file that holds a slot's bytes, whether it is local or exported. */
const char *rig_file(const struct rig *rig, unsigned slot);

/* Waits for an event of this type, passing over others. The result lasts until the next call. */
const struct pmraid_event *await_event(struct rig *rig, enum pmraid_event_type type);
/* Takes the event of a slot's failure, which must mention @cause. */
void await_failure(struct rig *rig, unsigned slot, const char *cause);
/* Waits until the volume is healthy. Return: the bytes that its last rebuild copied. */
uint64_t await_health(struct rig *rig);
struct pmraid_progress rig_progress(struct rig *rig);
struct pmraid_progress rig_scrub(struct rig *rig, unsigned flags);

/* The volume is healthy, the files of all copies hold the same data, and that is the model's. */
void assert_mirrored(struct rig *rig);

#endif
