/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies of a member from the epoch that is still running, and members from long ago. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "tamper.h"

/* More branch epochs than a superblock remembers. */
#define FORGETFUL_ROUNDS 270

static const struct shape redundant[] = { UNSTRIPED(1, 2), STRIPED(5, 3) };
static const struct shape plain[] = { STRIPED(0, 2) };
static const struct shape pairs[] = { STRIPED(10, 4) };
static const struct shape one_shape[] = { UNSTRIPED(1, 2) };

/* Return: a copy of slot 0, which has missed the writes since, in the same epoch. */
static struct path copy_and_write_on(struct fixture *fix)
{
	struct path copy;
	uint64_t epoch;

	start_volume(fix, 0);
	epoch = volume_info(fix->vol).epoch;
	copy = fixture_copy_member(fix, 0, "copy");
	write_and_await_heartbeat(fix, 0);
	assert_int_equal(volume_info(fix->vol).epoch, epoch);
	return copy;
}

static void a_copy_put_back_after_a_kill_is_stale(void **state)
{
	struct fixture *fix = *state;
	struct path copy = copy_and_write_on(fix);

	close_as_if_killed(fix);
	file_copy(copy.text, fix->members[0]);
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_STALE);
	assert_refused(fixture_try_open(fix, 0), ENXIO);
	assert_message_has("old copy");
	/* The others are enough, so no loss need be accepted. */
	fixture_open(fix, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_ACCEPT_LOSS);
	assert_failed_slots(fix, SLOT(0));
	model_check_windows(fix);
	assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_whole(fix);
}

static void only_the_member_itself_catches_up_by_the_dirty_map(void **state)
{
	struct fixture *fix = *state;
	struct path copy = copy_and_write_on(fix);
	uint64_t whole = member_info(fix->vol, 0).data_bytes;
	struct path degraded;

	close_as_if_killed(fix);
	fixture_take_away(fix, 0);
	fixture_close(fix);
	degraded = fixture_copy_member(fix, 1, "degraded");
	for (unsigned is_copy = 0; is_copy < 2; is_copy++) {
		file_copy(degraded.text, fix->members[1]);
		if (is_copy)
			file_copy(copy.text, fix->members[0]);
		fix->away = SLOT(0);
		fixture_open(fix, 0);
		assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
		assert_int_equal(progress_of(fix->vol).copied_bytes == whole, is_copy);
		fix->away = 0;
		assert_whole(fix);
	}
}

static void a_copy_put_back_while_held_is_failed(void **state)
{
	struct fixture *fix = *state;
	struct path copy = copy_and_write_on(fix);

	copy_in_place(copy.text, fix->members[0]);
	model_check_windows(fix);
	assert_failed_slots(fix, SLOT(0));
}

static void a_copy_that_cannot_be_done_without_needs_consent(void **state)
{
	struct fixture *fix = *state;
	struct path copy = copy_and_write_on(fix);

	close_as_if_killed(fix);
	file_copy(copy.text, fix->members[0]);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_DEGRADED), ENOTRECOVERABLE);
	assert_message_has(fix->members[0]);
	fixture_open(fix, PMRAID_OPEN_ACCEPT_LOSS);
	fixture_open(fix, 0);
	model_check(fix, TEST_CHUNK_BYTES, TEST_CHUNK_BYTES);
}

static void the_member_is_not_overwritten_from_a_copy_of_its_mirror(void **state)
{
	struct fixture *fix = *state;
	struct path copy = copy_and_write_on(fix);

	close_as_if_killed(fix);
	file_copy(copy.text, fix->members[0]);
	fix->away = SLOT(1);
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	assert_refused(pmraid_readd(fix->vol, fix->members[1], 0), EEXIST);
	assert_message_has("later writes");
	assert_ok(pmraid_readd(fix->vol, fix->members[1], PMRAID_JOIN_FORCE));
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
}

/* The first pair has copies of two ages, and the second a copy beside a current member. */
static void consent_takes_only_the_copies_that_are_needed(void **state)
{
	struct fixture *fix = *state;
	struct path copies[3];

	start_volume(fix, 0);
	copies[0] = fixture_copy_member(fix, 0, "first");
	copies[2] = fixture_copy_member(fix, 2, "third");
	write_and_await_heartbeat(fix, 0);
	copies[1] = fixture_copy_member(fix, 1, "second");
	assert_ok(pmraid_write(fix->vol, "x", 1, FILLED_BYTES, 0));
	await_heartbeat(fix, 0, heartbeat_of(copies[1].text));
	close_as_if_killed(fix);
	for (unsigned slot = 0; slot < 3; slot++)
		file_copy(copies[slot].text, fix->members[slot]);
	fixture_open(fix, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_ACCEPT_LOSS);
	assert_failed_slots(fix, SLOT(0) | SLOT(2));
	model_check(fix, FILLED_BYTES, 0);
}

static struct path old_copy, its_member;

static void put_the_copy_back(void)
{
	copy_in_place(old_copy.text, its_member.text);
}

static void a_beat_does_not_vouch_for_a_copy_that_lands_during_it(void **state)
{
	struct fixture *fix = *state;

	msync_use(fix);
	old_copy = copy_and_write_on(fix);
	its_member = fix->paths[0];
	write_and_await_heartbeat(fix, 0);
	msync_in_background_runs(put_the_copy_back);
	model_write(fix, 8, 0, 0);
	assert_int_equal(await_event(fix->vol, PMRAID_EVENT_MEMBER_FAILED).slot, 0);
	model_check_windows(fix);
}

static void one_damaged_heartbeat_word_fails_nobody(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (uint64_t word = 0; word < 2; word++) {
		write_and_await_heartbeat(fix, 0);
		write_zeros(fix->members[0], 8, HEARTBEAT_AT + 8 * word);
		model_check_windows(fix);
		close_as_if_killed(fix);
		fixture_open(fix, 0);
		assert_failed_slots(fix, 0);
	}
}

static void stores_through_a_map_count_as_writes(void **state)
{
	struct fixture *fix = *state;
	uint32_t count = 0;
	void *addr;

	assert_ok(fixture_try_create(fix, 0));
	assert_ok(pmraid_map(fix->vol, &addr, PAGE_BYTES, 0, PMRAID_MAP_WRITE));
	assert_ok(pmraid_unmap(fix->vol, addr));
	for (unsigned waited = 0; !count && waited < WAIT_MS / 10; waited += 10) {
		poll(NULL, 0, 10);
		file_read(fix->members[0], &count, sizeof(count), HEARTBEAT_AT);
	}
	assert_int_not_equal(count, 0);
}

static void a_copy_of_an_idle_volume_stays_good(void **state)
{
	struct fixture *fix = *state;
	struct path spare = new_path(fix);
	struct path copy;

	start_volume(fix, 0);
	write_and_await_heartbeat(fix, 0);
	/* Each spare that is dropped shows that the service thread has had another turn. */
	for (unsigned turn = 0; turn < 2; turn++) {
		copy = fixture_copy_member(fix, 0, "copy");
		assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
		assert_sys(unlink(spare.text));
		await_event(fix->vol, PMRAID_EVENT_SPARE_DROPPED);
		(void)progress_of(fix->vol);
	}
	close_as_if_killed(fix);
	file_copy(copy.text, fix->members[0]);
	fixture_open(fix, 0);
	assert_whole(fix);
}

/* The copies are taken as cp -r does: one after another, with a beat in between. */
static void copies_of_all_members_from_one_moment_agree(void **state)
{
	struct fixture *fix = *state;
	struct heartbeat_words before;
	struct heartbeat_words after;
	struct path copies[2];

	/* A machine that is too busy to see the first beat alone gets another try. */
	for (unsigned tries = 0;; tries++) {
		assert_true(tries < 10);
		start_volume(fix, 0);
		copies[0] = fixture_copy_member(fix, 0, "first");
		before = heartbeat_of(copies[0].text);
		for (unsigned waited = 0; waited < WAIT_MS / 10; waited += 10) {
			after = heartbeat_of(fix->members[1]);
			if (after.at[1])
				break;
			poll(NULL, 0, 10);
		}
		copies[1] = fixture_copy_member(fix, 1, "second");
		after = heartbeat_of(copies[1].text);
		if (!before.at[1] && after.at[1] && !after.at[0])
			break;
	}
	fixture_close(fix);
	for (unsigned slot = 0; slot < 2; slot++)
		file_copy(copies[slot].text, fix->members[slot]);
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void fail_and_readd(struct fixture *fix, unsigned slot, unsigned rounds)
{
	while (rounds--) {
		assert_ok(pmraid_fail(fix->vol, slot));
		assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
}

static void members_from_long_ago_are_no_split_brain(void **state)
{
	struct fixture *fix = *state;
	const char *directory = fix->dir.text;
	struct path copy;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	/* Replace every member that the first one to be replaced knew. */
	for (unsigned slot = 0; slot < 2; slot++) {
		start_replacing(fix, slot);
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	copy = fixture_copy_member(fix, 0, "copy");
	fail_and_readd(fix, 1, FORGETFUL_ROUNDS);
	fixture_close(fix);
	assert_ok(open_members(&fix->vol, &directory, 1, 0));
	assert_failed_slots(fix, 0);
	model_check_windows(fix);
	fixture_close(fix);

	assert_sys(rename(copy.text, fix->members[0]));
	assert_refused(fixture_try_open(fix, 0), ENXIO);
	assert_message_has("old copy");
}

static void a_member_written_alone_long_ago_is_a_split_brain(void **state)
{
	struct fixture *fix = *state;
	char byte = 1;

	fix->shape.members = 3;
	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	fix->away = SLOT(1) | SLOT(2);
	fixture_open(fix, PMRAID_OPEN_DEGRADED);
	assert_ok(pmraid_write(fix->vol, &byte, 1, 0, 0));
	fix->away = SLOT(0);
	fixture_open(fix, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_NO_THREAD);
	fail_and_readd(fix, 1, FORGETFUL_ROUNDS);
	fix->away = 0;
	assert_refused(fixture_try_open(fix, 0), ENOTUNIQ);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_copy_put_back_after_a_kill_is_stale, redundant);
	failed += RUN_FOR_SHAPES(only_the_member_itself_catches_up_by_the_dirty_map, one_shape);
	failed += RUN_FOR_SHAPES(a_copy_put_back_while_held_is_failed, redundant);
	failed += RUN_FOR_SHAPES(a_copy_that_cannot_be_done_without_needs_consent, plain);
	failed +=
		RUN_FOR_SHAPES(the_member_is_not_overwritten_from_a_copy_of_its_mirror, one_shape);
	failed += RUN_FOR_SHAPES(consent_takes_only_the_copies_that_are_needed, pairs);
	failed += RUN_FOR_SHAPES(a_beat_does_not_vouch_for_a_copy_that_lands_during_it, one_shape);
	failed += RUN_FOR_SHAPES(one_damaged_heartbeat_word_fails_nobody, plain);
	failed += RUN_FOR_SHAPES(stores_through_a_map_count_as_writes, plain);
	failed += RUN_FOR_SHAPES(a_copy_of_an_idle_volume_stays_good, one_shape);
	failed += RUN_FOR_SHAPES(copies_of_all_members_from_one_moment_agree, one_shape);
	failed += RUN_FOR_SHAPES(members_from_long_ago_are_no_split_brain, one_shape);
	failed += RUN_FOR_SHAPES(a_member_written_alone_long_ago_is_a_split_brain, one_shape);
	return failed != 0;
}
