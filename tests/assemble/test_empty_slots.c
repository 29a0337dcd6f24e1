/* SPDX-License-Identifier: BSD-3-Clause */
/* Volumes that are made with empty slots, or with a limit, and the members that join them later. */
#include <errno.h>
#include <unistd.h>

#include "model.h"

#define WAIT_MS 120000

static struct pmraid_create_opts opts_of(const struct shape *shape, uint64_t flags)
{
	return (struct pmraid_create_opts){
		.sz = sizeof(struct pmraid_create_opts),
		.flags = flags | (shape->checksums ? PMRAID_CREATE_CHECKSUMS : 0),
		.level = shape->level,
		.member_bytes = MEMBER_BYTES,
		.page_bytes = shape->page_bytes,
	};
}

static int create_without(struct fixture *fix, uint64_t empty, uint64_t flags)
{
	struct pmraid_create_opts opts = opts_of(&fix->shape, flags);
	const char *members[PMRAID_MAX_MEMBERS];

	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		members[slot] = empty & SLOT(slot) ? NULL : fix->members[slot];
	return pmraid_create(&fix->vol, members, fix->shape.members, &opts);
}

/* Gives the fixture a model of zeros, and leaves no file. */
static void prepare_model(struct fixture *fix)
{
	fixture_create(fix);
	fixture_close(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_sys(unlink(fix->members[slot]));
}

static void only_what_the_level_tolerates_can_be_empty(void **state)
{
	struct fixture *fix = *state;
	uint64_t digest = scratch_digest(fix->dir.text);

	assert_refused(create_without(fix, SLOT(1), 0), EINVAL);
	for (uint64_t empty = 1; empty < SLOT(fix->shape.members); empty++) {
		if (shape_survives(&fix->shape, empty)) {
			assert_ok(create_without(fix, empty,
						 PMRAID_CREATE_DEGRADED | PMRAID_CREATE_DRY_RUN));
			assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
			fixture_close(fix);
		} else {
			assert_refused(create_without(fix, empty, PMRAID_CREATE_DEGRADED), EINVAL);
			assert_message_has("missing");
		}
	}
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

/* The first empty slot is filled by a replace, and any other by a spare. */
static void empty_slots_work_and_are_filled(void **state)
{
	struct fixture *fix = *state;
	uint64_t empty = SLOT(0);
	unsigned last = fix->shape.members - 1;

	if (shape_survives(&fix->shape, empty | SLOT(last)))
		empty |= SLOT(last);
	prepare_model(fix);
	assert_ok(create_without(fix, empty, PMRAID_CREATE_DEGRADED));
	assert_int_equal(pmraid_size(fix->vol), fix->size);
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_FAILED);
	assert_false(file_exists(fix->members[0]));
	model_check_windows(fix);
	fix->away = empty;
	fixture_open(fix, 0);
	model_run(fix, test_rounds(60));
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check_windows(fix);

	fixture_open(fix, 0);
	assert_ok(pmraid_replace(fix->vol, 0, fix->members[0], 0));
	if (empty & SLOT(last))
		assert_ok(pmraid_spare_add(fix->vol, fix->members[last], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
	fix->away = 0;
	model_check_redundancy(fix);
}

static void a_replacement_as_large_as_the_limit_fits(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_create_opts opts = opts_of(&fix->shape, 0);
	struct path small = path_join(fix->dir.text, "small");

	prepare_model(fix);
	opts.member_bytes = MEMBER_BYTES + 4 * MIB;
	opts.limit_bytes = MEMBER_BYTES - 1;
	assert_refused(pmraid_create(&fix->vol, fix->members, fix->shape.members, &opts), EINVAL);
	assert_message_has("limit");
	opts.limit_bytes = MEMBER_BYTES + MIB + 1;
	assert_ok(pmraid_create(&fix->vol, fix->members, fix->shape.members, &opts));
	assert_int_equal(pmraid_size(fix->vol), fix->size);
	assert_int_equal(file_size(fix->members[1]), opts.member_bytes);
	model_run(fix, test_rounds(20));
	file_resize(small.text, opts.limit_bytes);
	assert_ok(pmraid_replace(fix->vol, 1, small.text, 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	fix->members[1] = small.text;
	model_check_redundancy(fix);
}

int main(void)
{
	static const struct shape redundant[] = {
		{ .level = PMRAID_LEVEL_1, .members = 3, .quick = true },
		{ .level = PMRAID_LEVEL_4, .members = 3 },
		{ .level = PMRAID_LEVEL_5, .members = 3, .checksums = true, .quick = true },
		{ .level = PMRAID_LEVEL_6, .members = 4, .page_bytes = 4 * KIB, .checksums = true },
		{ .level = PMRAID_LEVEL_10, .members = 4 },
	};
	static const struct shape plain[] = {
		{ .level = PMRAID_LEVEL_0, .members = 2, .quick = true },
		{ .level = PMRAID_LEVEL_LINEAR, .members = 2 },
	};

	return RUN_FOR_SHAPES(only_what_the_level_tolerates_can_be_empty, redundant) +
	       RUN_FOR_SHAPES(only_what_the_level_tolerates_can_be_empty, plain) +
	       RUN_FOR_SHAPES(empty_slots_work_and_are_filled, redundant) +
	       RUN_FOR_SHAPES(a_replacement_as_large_as_the_limit_fits, redundant) +
	       RUN_FOR_SHAPES(a_replacement_as_large_as_the_limit_fits, plain);
}
