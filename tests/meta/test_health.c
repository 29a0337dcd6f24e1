/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What an open makes of bad blocks and unsafe shutdowns. No emulator can raise a shutdown count, so
 * a fake backend puts pretended devices under the members. What such a device lost is overwritten
 * with junk, so that using it shows.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fake_files.h"
#include "format/state.h"
#include "model.h"
#include "process.h"

#define BLOCK (4 * KIB)
#define CHUNK (64 * KIB)
#define FILLED_BYTES (2 * MIB)
#define MOST_MEMBERS 4

static struct device {
	const char *path;
	struct member_health health;
	uint64_t bad_offset; /* of the device's one bad block; 0 for none */
} devices[MOST_MEMBERS + 1];

static struct device *device_of(const struct member *member)
{
	for (size_t i = 0; i < COUNT_OF(devices); i++)
		if (devices[i].path && !strcmp(strrchr(member->path, '/'), devices[i].path))
			return &devices[i];
	return NULL;
}

static void pretend_health(struct member *member, struct member_health *health)
{
	const struct device *device = device_of(member);

	*health = device ? device->health : (struct member_health){ 0 };
	if (device && device->bad_offset)
		damage_add(&member->damage, device->bad_offset, BLOCK);
}

static int pretend_clear(struct member *member, uint64_t offset, uint64_t len)
{
	struct device *device = device_of(member);
	int err = file_ops.clear(member, offset, len);

	if (!err && device && device->bad_offset - offset < len)
		device->bad_offset = 0;
	return err;
}

/* Makes and fills a volume, and closes it. There is one more device than it has members. */
static void create_filled(struct fixture *fix)
{
	for (unsigned i = 0; i < COUNT_OF(devices); i++)
		devices[i] = (struct device){ .path = strrchr(fix->members[i], '/'),
					      .health = { 100 + i, 7, true } };
	fixture_create(fix);
	model_write(fix, FILLED_BYTES, 0, 0);
	fixture_close(fix);
}

static uint64_t data_offset(const struct fixture *fix, unsigned slot)
{
	struct pmraid_examination found = { .sz = sizeof(found) };

	assert_ok(pmraid_examine(fix->members[slot], &found));
	return found.data_offset;
}

static void spoil(struct fixture *fix, unsigned slot, uint64_t offset)
{
	char junk[BLOCK];

	rng_fill(&fix->rng, junk, sizeof(junk));
	file_write(fix->members[slot], junk, sizeof(junk), offset);
}

/*
 * Lists the second block of the member's data as bad. In slot 0, that is the volume's second block.
 */
static void list_bad_block(struct fixture *fix, unsigned slot)
{
	devices[slot].bad_offset = data_offset(fix, slot) + BLOCK;
	spoil(fix, slot, devices[slot].bad_offset);
}

static void shut_down_unsafely(struct fixture *fix, unsigned slot)
{
	devices[slot].health.shutdown_count++;
	spoil(fix, slot, data_offset(fix, slot) + 8 * CHUNK);
}

static int write_and_die(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_ok(pmraid_write(fix->vol, fix->model, BLOCK, 0, 0));
	_exit(0);
}

static void crash(struct fixture *fix)
{
	fixture_close(fix);
	assert_int_equal(child_run(write_and_die, fix), 0);
}

static unsigned tolerance(const struct fixture *fix)
{
	unsigned lost = 0;

	while (shape_survives(&fix->shape, SLOT(lost + 1) - 1))
		lost++;
	return lost;
}

/* Takes all events, and gives the slots of those of one type. */
static uint64_t slots_with_event(struct fixture *fix, enum pmraid_event_type type)
{
	struct pmraid_event event = { .sz = sizeof(event) };
	uint64_t slots = 0;

	while (!pmraid_event_next(fix->vol, &event))
		if (event.type == type && event.slot != PMRAID_NO_SLOT)
			slots |= SLOT(event.slot);
	return slots;
}

static uint64_t scrub_mismatches(struct fixture *fix)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };

	assert_ok(pmraid_scrub(fix->vol, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_ok(pmraid_get_progress(fix->vol, &progress));
	return progress.mismatched_bytes;
}

static void assert_whole(struct fixture *fix)
{
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).bad_bytes, 0);
	assert_int_equal(scrub_mismatches(fix), 0);
	model_check(fix, FILLED_BYTES, 0);
}

/*
 * Opens without a service thread, so that a rebuild that the open had asked for would still show.
 */
static void assert_opens_healthy(struct fixture *fix)
{
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
	assert_int_equal(slots_with_event(fix, PMRAID_EVENT_MEMBER_FAILED), 0);
}

static void assert_only_second_block_is_unreadable(struct fixture *fix)
{
	char byte;

	assert_refused(pmraid_read(fix->vol, &byte, 1, BLOCK), EIO);
	assert_refused(pmraid_read(fix->vol, &byte, 1, 2 * BLOCK - 1), EIO);
	model_check(fix, BLOCK, 0);
	model_check(fix, CHUNK - 2 * BLOCK, 2 * BLOCK);
	model_check(fix, FILLED_BYTES - 4 * CHUNK, 4 * CHUNK);
}

static void listed_blocks_are_rebuilt_by_a_writing_open(void **state)
{
	struct fixture *fix = *state;
	unsigned count = tolerance(fix);

	create_filled(fix);
	/* Each slot has its turn, so that data, P and Q all do. */
	for (unsigned first = 0; first + count <= fix->shape.members; first++) {
		for (unsigned slot = first; slot < first + count; slot++)
			list_bad_block(fix, slot);
		fixture_open(fix, 0);
		for (unsigned slot = first; slot < first + count; slot++)
			assert_int_equal(devices[slot].bad_offset, 0);
		assert_int_equal(slots_with_event(fix, PMRAID_EVENT_BLOCK_REPAIRED),
				 (SLOT(count) - 1) << first);
		assert_whole(fix);
		fixture_close(fix);
	}
}

static void a_reader_serves_around_listed_blocks_and_changes_nothing(void **state)
{
	struct fixture *fix = *state;
	uint64_t digest;

	create_filled(fix);
	list_bad_block(fix, 0);
	digest = scratch_digest(fix->dir.text);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	if (tolerance(fix))
		model_check(fix, FILLED_BYTES, 0);
	else
		assert_only_second_block_is_unreadable(fix);
	assert_int_equal(member_info(fix->vol, 0).bad_bytes, BLOCK);
	assert_int_equal(member_info(fix->vol, 1).bad_bytes, 0);
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_int_equal(member_info(fix->vol, 0).bad_bytes, BLOCK);
	fixture_close(fix);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

static void a_block_with_no_good_copy_is_lost_until_rewritten(void **state)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	struct fixture *fix = *state;

	create_filled(fix);
	for (unsigned slot = 0; slot <= tolerance(fix); slot++)
		list_bad_block(fix, slot);
	for (int opens = 0; opens < 3; opens++) {
		fixture_open(fix, opens == 1 ? PMRAID_OPEN_READONLY : 0);
		assert_ok(pmraid_next_lost(fix->vol, 0, &lost));
		assert_int_equal(lost.offset, BLOCK);
		assert_int_equal(lost.len, BLOCK);
		assert_only_second_block_is_unreadable(fix);
	}
	while (!pmraid_next_lost(fix->vol, 0, &lost)) {
		uint64_t before = volume_info(fix->vol).lost_bytes;

		model_write(fix, lost.len, lost.offset, 0);
		assert_int_equal(volume_info(fix->vol).lost_bytes, before - BLOCK);
	}
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void a_bad_block_in_the_metadata_loses_no_data(void **state)
{
	struct fixture *fix = *state;

	create_filled(fix);
	/* Each area, and then the second superblock. */
	for (unsigned area = 0; area <= AREA_COUNT; area++) {
		devices[0].bad_offset =
			area < AREA_COUNT ? default_areas[area].offset : SUPERBLOCK_BYTES;
		spoil(fix, 0, devices[0].bad_offset);
		fixture_open(fix, 0);
		assert_ok(pmraid_wait(fix->vol, -1));
		assert_int_equal(devices[0].bad_offset, 0);
		assert_whole(fix);
		fixture_close(fix);
	}
}

static void a_replacement_does_not_inherit_bad_blocks(void **state)
{
	struct fixture *fix = *state;
	unsigned fresh = fix->shape.members;

	create_filled(fix);
	list_bad_block(fix, 0);
	devices[fresh].health.shutdown_count = 40;
	fixture_open(fix, 0);
	assert_ok(pmraid_replace(fix->vol, 0, fix->members[fresh], 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_int_equal(member_info(fix->vol, 0).shutdown_count, 40);
	assert_whole(fix);

	/* The replacement's own count is the baseline, not its predecessor's. */
	fix->members[0] = fix->members[fresh];
	crash(fix);
	assert_opens_healthy(fix);
	assert_whole(fix);
}

static void members_shut_down_unsafely_in_use_are_rebuilt(void **state)
{
	struct fixture *fix = *state;
	unsigned count = tolerance(fix);

	create_filled(fix);
	crash(fix);
	for (unsigned slot = 0; slot < count; slot++)
		shut_down_unsafely(fix, slot);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(slots_with_event(fix, PMRAID_EVENT_MEMBER_FAILED), SLOT(count) - 1);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_REBUILDING);
	model_check(fix, FILLED_BYTES, 0);
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_int_equal(member_info(fix->vol, 0).shutdown_count, 8);
	assert_whole(fix);
	crash(fix);
	assert_opens_healthy(fix);
}

static void a_suspect_member_stays_so_until_it_is_rebuilt(void **state)
{
	struct fixture *fix = *state;

	create_filled(fix);
	crash(fix);
	shut_down_unsafely(fix, 0);
	crash(fix);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	model_check(fix, FILLED_BYTES, 0);
	fixture_open(fix, 0);
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_whole(fix);
}

static void too_many_unsafe_shutdowns_are_refused_until_accepted(void **state)
{
	struct fixture *fix = *state;
	uint64_t digest;

	create_filled(fix);
	crash(fix);
	for (unsigned slot = 0; slot <= tolerance(fix); slot++)
		devices[slot].health.shutdown_count++;
	digest = scratch_digest(fix->dir.text);
	assert_refused(fixture_try_open(fix, 0), ENOTRECOVERABLE);
	assert_message_has("shutdown");
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_DEGRADED), ENOTRECOVERABLE);
	assert_int_equal(scratch_digest(fix->dir.text), digest);

	fixture_open(fix, PMRAID_OPEN_ACCEPT_LOSS);
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_whole(fix);
	crash(fix);
	assert_opens_healthy(fix);
}

static void an_absent_member_counts_with_the_suspect_ones(void **state)
{
	struct fixture *fix = *state;

	create_filled(fix);
	crash(fix);
	fix->away = SLOT(0);
	for (unsigned slot = 1; slot <= tolerance(fix); slot++)
		devices[slot].health.shutdown_count++;
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_DEGRADED), ENOTRECOVERABLE);
}

/* The baseline holds through a crash, and a rise above it is noticed. */
static void assert_new_baseline(struct fixture *fix)
{
	assert_opens_healthy(fix);
	model_check(fix, FILLED_BYTES, 0);
	crash(fix);
	assert_opens_healthy(fix);
	crash(fix);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		devices[slot].health.shutdown_count++;
	assert_refused(fixture_try_open(fix, 0), ENOTRECOVERABLE);
}

static void a_count_that_rose_while_closed_is_a_new_baseline(void **state)
{
	create_filled(*state);
	for (size_t i = 0; i < COUNT_OF(devices); i++)
		devices[i].health.shutdown_count += 3;
	assert_new_baseline(*state);
}

static void another_device_is_a_new_baseline(void **state)
{
	create_filled(*state);
	crash(*state);
	for (size_t i = 0; i < COUNT_OF(devices); i++)
		devices[i].health = (struct member_health){ 200 + i, 50, true };
	assert_new_baseline(*state);
}

static void a_device_that_cannot_tell_is_unknown(void **state)
{
	struct fixture *fix = *state;

	create_filled(fix);
	crash(fix);
	devices[0].health = (struct member_health){ 0 };
	assert_opens_healthy(fix);
	assert_true(member_info(fix->vol, 0).bad_bytes == -1);
	assert_true(member_info(fix->vol, 0).shutdown_count == -1);
	assert_int_equal(member_info(fix->vol, 1).bad_bytes, 0);
	assert_int_equal(member_info(fix->vol, 1).shutdown_count, 7);
}

int main(void)
{
	static const struct shape redundant[] = {
		{ .level = PMRAID_LEVEL_1, .members = 2 },
		{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = CHUNK },
		{ .level = PMRAID_LEVEL_6, .members = 4, .chunk_bytes = CHUNK },
		{ .level = PMRAID_LEVEL_10, .members = 4, .chunk_bytes = CHUNK },
	};
	static const struct shape any[] = {
		{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = CHUNK },
		{ .level = PMRAID_LEVEL_1, .members = 2 },
		{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = CHUNK },
		{ .level = PMRAID_LEVEL_6, .members = 4, .chunk_bytes = CHUNK },
	};
	static const struct shape one[] = {
		{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = CHUNK, .quick = true },
	};
	int failed;

	fake_file_ops.read_health = pretend_health;
	fake_file_ops.clear = pretend_clear;
	failed = RUN_FOR_SHAPES(a_device_that_cannot_tell_is_unknown, one);
	if (test_is_quick())
		return failed;
	failed += RUN_FOR_SHAPES(listed_blocks_are_rebuilt_by_a_writing_open, redundant);
	failed += RUN_FOR_SHAPES(a_reader_serves_around_listed_blocks_and_changes_nothing, any);
	failed += RUN_FOR_SHAPES(a_block_with_no_good_copy_is_lost_until_rewritten, any);
	failed += RUN_FOR_SHAPES(a_bad_block_in_the_metadata_loses_no_data, any);
	failed += RUN_FOR_SHAPES(a_replacement_does_not_inherit_bad_blocks, redundant);
	failed += RUN_FOR_SHAPES(members_shut_down_unsafely_in_use_are_rebuilt, redundant);
	failed += RUN_FOR_SHAPES(a_suspect_member_stays_so_until_it_is_rebuilt, one);
	failed += RUN_FOR_SHAPES(too_many_unsafe_shutdowns_are_refused_until_accepted, any);
	failed += RUN_FOR_SHAPES(an_absent_member_counts_with_the_suspect_ones, one);
	failed += RUN_FOR_SHAPES(a_count_that_rose_while_closed_is_a_new_baseline, one);
	failed += RUN_FOR_SHAPES(another_device_is_a_new_baseline, one);
	return failed != 0;
}
