/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A volume in a scratch directory, beside a plain array of what it should hold (see model.h).
 *
 * PMRAID_TEST_DIR      where scratch directories go; /dev/shm by default
 * PMRAID_TEST_DEVICES  devdax devices, separated by spaces, for fixture_use_devices(). Their
 *                      contents are destroyed.
 */
#ifndef SUPPORT_FIXTURE_H
#define SUPPORT_FIXTURE_H

#include <libpmraid.h>

#include "check.h"
#include "rng.h"
#include "scratch.h"

#define MEMBER_BYTES (32 * MIB)
#define SLOT(slot) (UINT64_C(1) << (slot))

struct shape {
	enum pmraid_level level;
	unsigned members;
	uint64_t chunk_bytes; /* 0: the default */
	uint64_t page_bytes;  /* of page strips; 0: md's layout */
	bool checksums;
	bool unequal; /* the members differ in size */
	bool quick;   /* run_for_shapes() keeps it under PMRAID_TEST_QUICK */
};

struct fixture {
	struct pmraid *vol; /* NULL while closed */
	struct shape shape;
	struct rng rng;
	struct path dir;
	struct path paths[PMRAID_MAX_MEMBERS];
	const char *members[PMRAID_MAX_MEMBERS]; /* the same paths, in slot order */
	uint64_t away;				 /* slots that fixture_open() leaves out */
	bool on_devices;
	bool corrupted; /* on purpose, so that a checksum may fail */
	uint64_t size;
	uint8_t *model;
};

/* cmocka's state is a struct fixture with an empty directory, and no volume yet. */
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)
/*
 * FIXTURE_TEST, but skipped under PMRAID_TEST_QUICK: for a test that is slow, and alike on every
 * kind of member.
 */
#define SLOW_FIXTURE_TEST(test)                                                                    \
	{ #test, test_is_quick() ? fixture_skip : (test), fixture_setup, fixture_teardown, NULL }
void fixture_skip(void **state);
int fixture_setup(void **state);
int fixture_teardown(void **state);

/* Runs a FIXTURE_TEST once for each shape, set in the fixture. Returns how many failed. */
#define RUN_FOR_SHAPES(test, shapes) run_for_shapes(#test, test, shapes, COUNT_OF(shapes))
int run_for_shapes(const char *name, CMUnitTestFunction test, const struct shape *shapes,
		   size_t count);

/* Before create: take the members from PMRAID_TEST_DEVICES, if set. Skips the test if too few. */
void fixture_use_devices(struct fixture *fix);
/* Before create: move to a new scratch directory in @parent. */
void fixture_use_directory(struct fixture *fix, const char *parent);

/* Makes and opens a volume of the fixture's shape, in place of any earlier one. */
int fixture_try_create(struct fixture *fix, uint64_t flags);
void fixture_create(struct fixture *fix);
/* Sets the shape and creates. */
void fixture_create_as(struct fixture *fix, enum pmraid_level level, unsigned members,
		       uint64_t chunk_bytes);

/* Closes the volume if it is open, and opens the members that are not away, in a random order. */
int fixture_try_open(struct fixture *fix, uint64_t flags);
void fixture_open(struct fixture *fix, uint64_t flags);
/* Fails the test if a checksum has failed, unless the fixture is `corrupted`. */
void fixture_close(struct fixture *fix);

/* Reopens without one more member. Its file stays as it was. */
void fixture_take_away(struct fixture *fix, unsigned slot);
/* Whether the level keeps all its data without the slots in @lost. */
bool shape_survives(const struct shape *shape, uint64_t lost);
/* Copies a member's file to @name in the scratch directory. */
struct path fixture_copy_member(struct fixture *fix, unsigned slot, const char *name);

struct pmraid_info volume_info(struct pmraid *vol);
struct pmraid_zone_info zone_info(struct pmraid *vol, unsigned zone);
struct pmraid_member_info member_info(struct pmraid *vol, unsigned slot);
/* pmraid_open() with only flags for options. */
int open_members(struct pmraid **vol, const char *const members[], size_t count, uint64_t flags);

#endif
