/* SPDX-License-Identifier: BSD-3-Clause */
/* One writer at a time, and what becomes of it when another takes over. */
#include <unistd.h>

#include "peer.h"

#define THREADS 8
#define BLOCK (4 * KIB)

static void open_as(struct rig *rig, const char *initiator, int expected)
{
	struct pmraid *vol = NULL;

	assert_refused(open_far(&vol, far_uri(rig->far, initiator).text, 0), expected);
	assert_ok(pmraid_close(vol));
}

static void restart_target(struct rig *rig)
{
	far_kill(rig->far);
	far_start(rig->far);
}

/* Asserts that the handle has stopped, and closes it. */
static void assert_superseded(struct rig *rig)
{
	struct pmraid *vol = rig->fix->vol;
	char byte = 1;

	far_await(vol, PMRAID_EVENT_SUPERSEDED);
	assert_refused(pmraid_write(vol, &byte, 1, 0, 0), ESTALE);
	assert_message_has("no longer the primary");
	assert_refused(pmraid_write(vol, &byte, 1, 0, PMRAID_WRITE_ATOMIC), ESTALE);
	assert_refused(pmraid_read(vol, &byte, 1, 0), ESTALE);
	assert_int_equal(volume_info(vol).state, PMRAID_STATE_FAILED);
	assert_true(volume_info(vol).superseded);
	rig->fix->vol = NULL;
	assert_refused(pmraid_close(vol), ESTALE);
}

static void there_is_one_writer_or_any_readers(void **state)
{
	struct rig *rig = *state;
	struct path other = far_uri(rig->far, "other");
	struct pmraid *first, *second;

	rig_create(rig, 0);
	model_write(rig->fix, 5000, 0, 0);
	open_as(rig, "near", EBUSY);
	assert_refused(open_far(&first, other.text, PMRAID_OPEN_READONLY), EBUSY);
	assert_message_has("in use by a writer");
	assert_ok(open_far(&first, other.text, PMRAID_OPEN_INSPECT));
	assert_true(volume_info(first).in_use);
	assert_false(volume_info(first).needs_recovery);
	assert_ok(pmraid_close(first));
	assert_ok(open_far(&first, rig->far->uri.text, PMRAID_OPEN_CONTROL));
	assert_true(volume_info(first).live);
	assert_ok(pmraid_close(first));

	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED | PMRAID_OPEN_READONLY));
	assert_ok(open_far(&second, other.text, PMRAID_OPEN_READONLY));
	model_check(rig->fix, 5000, 0);
	open_as(rig, "near", EBUSY);
	assert_message_has("in use by a reader");
	assert_ok(pmraid_close(second));

	/* A reader is not left to give bytes that the new primary is changing. */
	assert_ok(take_over(other.text));
	assert_refused(pmraid_read(rig->fix->vol, &(char){ 0 }, 1, 0), ESTALE);
	(void)pmraid_close(rig->fix->vol);
	rig->fix->vol = NULL;
}

struct writer {
	struct pmraid *vol;
	pthread_t thread;
	uint64_t offset;
	_Atomic uint64_t acknowledged; /* each write fills the block with the next number */
	int error;
};

static void *write_until_refused(void *arg)
{
	struct writer *writer = arg;
	uint64_t words[BLOCK / 8];

	for (uint64_t number = 1;; number++) {
		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = number;
		writer->error = pmraid_write(writer->vol, words, BLOCK, writer->offset,
					     number % 8 ? 0 : PMRAID_WRITE_ATOMIC);
		if (writer->error)
			return NULL;
		writer->acknowledged = number;
	}
}

static void take_over_under_load(struct rig *rig, const char *uri, struct writer writers[THREADS])
{
	uint64_t digest;

	for (unsigned i = 0; i < THREADS; i++) {
		writers[i] = (struct writer){ .vol = rig->fix->vol, .offset = i * REGION_BYTES };
		assert_int_equal(
			pthread_create(&writers[i].thread, NULL, write_until_refused, &writers[i]),
			0);
	}
	for (unsigned i = 0; i < THREADS; i++)
		wait_until(writers[i].acknowledged > 2);
	assert_ok(take_over(uri));
	digest = file_digest(rig->far->file.text);
	for (unsigned i = 0; i < THREADS; i++) {
		pthread_join(writers[i].thread, NULL);
		assert_int_equal(writers[i].error, -ESTALE);
	}
	restart_target(rig);
	assert_superseded(rig);
	assert_int_equal(file_digest(rig->far->file.text), digest);
}

static void a_takeover_under_load_loses_nothing_and_fails_back(void **state)
{
	static struct writer writers[THREADS];
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;

	rig_create(rig, 0);
	for (unsigned round = 0; round < (test_is_long() ? 100 : 4); round++) {
		struct path uri = far_uri(rig->far, round % 2 ? "near" : "other");

		take_over_under_load(rig, uri.text, writers);
		assert_ok(open_far(&fix->vol, uri.text, 0));
		for (const struct writer *writer = writers; writer < writers + THREADS; writer++) {
			uint64_t words[BLOCK / 8];

			assert_ok(pmraid_read(fix->vol, words, BLOCK, writer->offset));
			for (size_t i = 0; i < COUNT_OF(words); i++)
				assert_in_range(words[i], writer->acknowledged,
						writer->acknowledged + 1);
			memcpy(fix->model + writer->offset, words, BLOCK);
		}
		model_write(fix, 100, 4 * MIB, 0);
		fixture_close(fix);

		/* The old primary has not diverged, so nothing is forced. */
		assert_ok(take_over(rig->far->uri.text));
		assert_ok(rig_try_open(rig, UINT64_MAX, 0));
		assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
		assert_in_range(await_mirror(rig), REGION_BYTES, (THREADS + 1) * REGION_BYTES);
	}
}

static void an_idle_primary_is_told_and_its_map_persists_no_more(void **state)
{
	struct rig *rig = *state;
	char *map;

	rig_create(rig, 0);
	assert_ok(pmraid_map(rig->fix->vol, (void **)&map, 2 * MIB, 0, PMRAID_MAP_WRITE));
	assert_ok(take_over(far_uri(rig->far, "other").text));
	wait_until(volume_info(rig->fix->vol).state == PMRAID_STATE_FAILED);
	assert_refused(pmraid_persist(rig->fix->vol, map, 1), ESTALE);
	assert_refused(pmraid_fail(rig->fix->vol, 1), ESTALE);
	assert_superseded(rig);
}

/* With the target stopped, as on its own host; or by a target at an address that is not known. */
static void take_over_unseen(struct rig *rig, const char *initiator)
{
	far_kill(rig->far);
	model_write(rig->fix, 100, 0, 0);
	if (!initiator) {
		assert_ok(take_over(rig->far->file.text));
		return;
	}
	rig->second.file = rig->far->file;
	far_start(&rig->second);
	assert_ok(take_over(far_uri(&rig->second, initiator).text));
	far_kill(&rig->second);
}

static void learn_on_reconnecting(struct rig *rig, const char *initiator)
{
	uint64_t digest;

	take_over_unseen(rig, initiator);
	digest = file_digest(rig->far->file.text);
	rig_serve(rig);
	wait_until(volume_info(rig->fix->vol).state == PMRAID_STATE_FAILED);
	wait_until(rig_logged(rig, "has been taken over"));
	usleep(50000); /* a handle that kept calling would have done so again */
	assert_superseded(rig);
	assert_int_equal(rig_logged(rig, "has been taken over"), 1);
	assert_int_equal(file_digest(rig->far->file.text), digest);
}

static void a_primary_that_was_cut_off_is_stopped_by_another_name(void **state)
{
	rig_create(*state, 0);
	learn_on_reconnecting(*state, "other");
	open_as(*state, "near", ESTALE);
	assert_message_has("reserved for the initiator other");
}

static void a_primary_that_was_cut_off_is_stopped_by_its_own_name(void **state)
{
	rig_create(*state, 0);
	learn_on_reconnecting(*state, "near");
}

/* This handle has never been connected, so it has no generation to give. */
static void a_primary_that_was_started_while_cut_off_is_stopped(void **state)
{
	struct rig *rig = *state;
	struct pmraid *successor;

	rig_create(rig, 0);
	take_over_unseen(rig, "other");
	assert_ok(rig_try_open(rig, UINT64_MAX, 0));
	model_write(rig->fix, 100, 0, 0);
	far_start(rig->far);
	/* The reservation alone could be older than this host's turn as the primary. */
	far_await(rig->fix->vol, PMRAID_EVENT_REBUILD_FAILED);
	model_write(rig->fix, 100, 0, 0);
	assert_ok(open_far(&successor, far_uri(rig->far, "other").text, 0));
	assert_superseded(rig);
	assert_ok(pmraid_close(successor));
}

static void the_writer_of_another_volume_stops_nobody(void **state)
{
	struct rig *rig = *state;
	struct path other = far_uri(&rig->second, "other");
	struct pmraid *stranger;

	rig_create(rig, 0);
	fixture_close(rig->fix);
	far_kill(rig->far);
	assert_sys(unlink(rig->fix->members[0]));
	far_start(&rig->second);
	assert_ok(rig_try_create(rig, PMRAID_LEVEL_1, "LS", PMRAID_OPEN_NO_THREAD));
	far_kill(&rig->second);
	model_write(rig->fix, 100, 0, 0);
	rig->second.file = rig->far->file;
	far_start(&rig->second);
	assert_ok(take_over(other.text));
	assert_ok(open_far(&stranger, other.text, 0));
	(void)pmraid_wait(rig->fix->vol, 0);
	assert_non_null(strstr(far_await(rig->fix->vol, PMRAID_EVENT_REBUILD_FAILED)->message,
			       "reserved for the initiator other"));
	model_write(rig->fix, 100, 0, 0);
	assert_ok(pmraid_close(stranger));
}

static void a_takeover_is_made_locally(void **state)
{
	struct rig *rig = *state;

	rig_create(rig, 0);
	assert_refused(take_over(rig->far->file.text), EBUSY);
	assert_message_has("stop the target");
	learn_on_reconnecting(rig, NULL);
	open_as(rig, "near", ESTALE);
}

/* As one that was local, or an NBD export, until now. */
static void a_member_that_was_never_reserved_is_taken_over(void **state)
{
	struct rig *rig = *state;

	assert_ok(rig_try_create(rig, PMRAID_LEVEL_1, "LL", 0));
	fixture_close(rig->fix);
	assert_sys(rename(rig->fix->members[1], rig->far->file.text));
	rig->fix->members[1] = rig->far->uri.text;
	far_start(rig->far);
	assert_ok(rig_try_open(rig, UINT64_MAX, 0));
	learn_on_reconnecting(rig, "near");
}

static void a_readd_by_hand_does_not_get_round_a_takeover(void **state)
{
	struct rig *rig = *state;
	uint64_t digest;

	rig_create(rig, PMRAID_OPEN_NO_THREAD);
	take_over_unseen(rig, "near");
	digest = file_digest(rig->far->file.text);
	far_start(rig->far);
	assert_refused(pmraid_readd(rig->fix->vol, rig->far->uri.text, PMRAID_JOIN_FORCE), ESTALE);
	assert_superseded(rig);
	assert_int_equal(file_digest(rig->far->file.text), digest);
}

static void a_copy_that_was_failed_on_request_can_be_taken_and_handed_back(void **state)
{
	struct rig *rig = *state;
	struct path other = far_uri(rig->far, "other");

	rig_create(rig, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 1));
	assert_ok(take_over(other.text));
	model_write(rig->fix, 100, 0, 0);
	assert_refused(pmraid_readd(rig->fix->vol, rig->far->uri.text, PMRAID_JOIN_FORCE), ESTALE);
	assert_ok(take_over(rig->far->uri.text));
	assert_ok(pmraid_readd(rig->fix->vol, rig->far->uri.text, 0));
	await_mirror(rig);
}

static void a_takeover_does_not_wait_for_a_dead_primary(void **state)
{
	struct rig *rig = *state;
	struct peer dead;

	rig_serve(rig);
	rig_create(rig, 0);
	fixture_close(rig->fix);
	assert_int_equal(peer_log_in(&dead, rig->far, ROLE_WRITE), STATUS_OK);
	link_freeze(dead.link);
	assert_ok(take_over(far_uri(rig->far, "other").text));
	/* The target has freed the link through which its writes could have landed. */
	wait_until(socket_fabric.links == 1);
	open_as(rig, "other", 0);
	peer_leave(&dead);
}

static void one_copy_of_the_reservation_is_enough(void **state)
{
	struct rig *rig = *state;
	struct path other = far_uri(rig->far, "other");

	rig_create(rig, 0);
	fixture_close(rig->fix);
	assert_ok(take_over(other.text));
	for (unsigned round = 0; round < 3; round++) {
		far_kill(rig->far);
		file_write(rig->far->file.text, "near", 5,
			   RESERVATION_OFFSET + round % 2 * RESERVATION_SPACING + 32);
		far_start(rig->far);
		open_as(rig, "near", ESTALE);
		assert_message_has("initiator other");
		/*
		 * Its writer's next epoch mends the copy, before the next round damages the other.
		 */
		assert_ok(open_far(&rig->fix->vol, other.text, 0));
		model_write(rig->fix, 100, 0, 0);
		fixture_close(rig->fix);
	}
}

static void a_wipe_ends_the_reservation(void **state)
{
	struct rig *rig = *state;
	struct path other = far_uri(rig->far, "other");
	const char *const others[] = { other.text };
	uint64_t digest = file_digest(rig->far->file.text);

	assert_refused(take_over(rig->far->file.text), ENODATA);
	far_start(rig->far);
	assert_refused(take_over(other.text), ENODATA);
	assert_int_equal(file_digest(rig->far->file.text), digest);
	assert_refused(take_over("nbd+unix:///?socket=/nonexistent"), ENOTSUP);

	rig_create(rig, 0);
	fixture_close(rig->fix);
	assert_refused(pmraid_wipe(others, 1, PMRAID_WIPE_FORCE), ESTALE);
	assert_ok(pmraid_wipe(rig->fix->members, 2, 0));
	assert_int_equal(file_digest(rig->far->file.text), digest);
	rig->far->uri = other;
	rig_create(rig, 0);
	restart_target(rig);
	open_as(rig, "near", ESTALE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_FOR_BOTH_METHODS(there_is_one_writer_or_any_readers),
		RIG_FOR_BOTH_METHODS(a_takeover_under_load_loses_nothing_and_fails_back),
		RIG_FOR_BOTH_METHODS(an_idle_primary_is_told_and_its_map_persists_no_more),
		RIG_FOR_BOTH_METHODS(a_primary_that_was_cut_off_is_stopped_by_another_name),
		RIG_TEST(a_primary_that_was_cut_off_is_stopped_by_its_own_name),
		RIG_TEST(a_primary_that_was_started_while_cut_off_is_stopped),
		RIG_TEST(the_writer_of_another_volume_stops_nobody),
		RIG_TEST(a_takeover_is_made_locally),
		RIG_TEST(a_member_that_was_never_reserved_is_taken_over),
		RIG_TEST(a_readd_by_hand_does_not_get_round_a_takeover),
		RIG_TEST(a_copy_that_was_failed_on_request_can_be_taken_and_handed_back),
		RIG_VARIANT(a_takeover_does_not_wait_for_a_dead_primary, "appliance"),
		RIG_TEST(one_copy_of_the_reservation_is_enough),
		RIG_FOR_BOTH_METHODS(a_wipe_ends_the_reservation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
