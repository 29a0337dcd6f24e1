/* SPDX-License-Identifier: BSD-3-Clause */
/* A target's member that has poison, or is cut short, deleted, overwritten or out of space. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/handle.h"
#include "format/state.h"
#include "peer.h"
#include "process.h"
#include "target/target.h"
#include "tmpfs.h"

#define DATA_AT (8 * MIB)
#define FILLED_BYTES (512 * KIB)
#define BAD (128 * KIB)

static void start(struct rig *rig, uint64_t slots, uint64_t flags)
{
	rig_serve(rig);
	rig_create(rig, 0);
	model_write(rig->fix, FILLED_BYTES, 0, 0);
	model_write(rig->fix, PAGE_BYTES, rig->fix->size - PAGE_BYTES, 0);
	assert_ok(rig_try_open(rig, slots, PMRAID_OPEN_DEGRADED | flags));
}

static void poison(struct rig *rig, uint64_t at)
{
	poison_file(rig->far->file.text, at);
}

static void assert_unreadable(struct rig *rig, uint64_t offset)
{
	char bytes[100];

	assert_refused(pmraid_read(rig->fix->vol, bytes, sizeof(bytes), offset), EIO);
}

static void discard_handle(struct rig *rig)
{
	(void)pmraid_close(rig->fix->vol);
	rig->fix->vol = NULL;
}

static void poison_in_the_only_copy_is_an_error_until_it_is_written(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;

	start(rig, SLOT(1), 0);
	poison(rig, DATA_AT + BAD);
	assert_unreadable(rig, BAD + 100);
	assert_unreadable(rig, BAD - 50);
	model_check(fix, BAD, 0);
	model_check(fix, BAD, BAD + PAGE_BYTES);

	/* Whatever becomes of a write of part of it, the rest does not turn to zeros. */
	(void)pmraid_write(fix->vol, fix->model + BAD, 512, BAD, 0);
	assert_unreadable(rig, BAD + 1000);
	discard_handle(rig);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED));
	assert_unreadable(rig, BAD + 1000);

	/* By the appliance method, the connection ends when the member gets a new page. */
	if (pmraid_write(fix->vol, fix->model + BAD, PAGE_BYTES, BAD, 0)) {
		assert_true(rig_is_appliance(rig));
		discard_handle(rig);
		assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED));
	}
	model_check(fix, FILLED_BYTES, 0);
	assert_int_equal(poisoned_pages(), 0);
}

static void a_scrub_heals_poison_from_the_local_copy(void **state)
{
	struct rig *rig = *state;

	start(rig, UINT64_MAX, 0);
	for (unsigned page = 0; page < 6; page++)
		poison(rig, DATA_AT + BAD + page * PAGE_BYTES);
	assert_ok(pmraid_scrub(rig->fix->vol, PMRAID_SCRUB_REPAIR));
	wait_until(!poisoned_pages());
	(void)pmraid_wait(rig->fix->vol, -1);
	await_mirror(rig);
}

static void a_write_that_meets_poison_heals_it(void **state)
{
	struct rig *rig = *state;

	start(rig, UINT64_MAX, 0);
	model_write(rig->fix, 100, 0, 0);
	poison(rig, DATA_AT + BAD);
	/* Puts pass the target's program by, so only a read shows it the poison. */
	if (rig_is_appliance(rig)) {
		const struct wire_op op = { OP_READ, 1, DATA_AT + BAD, NULL };
		char message[MESSAGE_BYTES];
		struct peer peer;

		assert_int_equal(peer_log_in(&peer, rig->far, ROLE_INSPECT), STATUS_OK);
		assert_int_equal(peer_exchange(&peer, message, make_request(message, 1, op)).status,
				 STATUS_UNREADABLE);
		peer_leave(&peer);
	}
	model_write(rig->fix, 100, BAD + 1000, 0);
	await_failure(rig, rig_is_appliance(rig) ? "lost its connection" : "met poison");
	wait_until(!poisoned_pages());
	await_mirror(rig);
}

static void whole_blocks_are_written_over_poison_in_passing(void **state)
{
	struct rig *rig = *state;
	uint64_t epoch;

	start(rig, UINT64_MAX, 0);
	model_write(rig->fix, 100, 0, 0);
	epoch = volume_info(rig->fix->vol).epoch;
	for (unsigned page = 0; page < 12; page++)
		poison(rig, DATA_AT + BAD + page * PAGE_BYTES);
	model_write(rig->fix, 4 * PAGE_BYTES, BAD, 0);
	assert_ok(pmraid_zero(rig->fix->vol, 8 * PAGE_BYTES, BAD + 4 * PAGE_BYTES, 0));
	memset(rig->fix->model + BAD + 4 * PAGE_BYTES, 0, 8 * PAGE_BYTES);
	assert_int_equal(poisoned_pages(), 0);
	assert_int_equal(volume_info(rig->fix->vol).epoch, epoch);
	await_mirror(rig);
}

static atomic_bool target_is_held;

/* The next to post is held up until the test lets it go. */
static void hold_target(void)
{
	socket_fabric.before_post = NULL;
	target_is_held = true;
	while (target_is_held)
		usleep(1000);
}

static bool has_delivered_all(struct peer *peer)
{
	link_poll(peer->link, &peer->completions);
	return peer->completions.sent == peer->sent;
}

static void hold_target_after_this_post(void)
{
	socket_fabric.before_post = hold_target;
}

/* A read's reply answers the write too, and the puts that follow would go to the old page. */
static void a_write_that_clears_poison_is_not_answered_by_a_read(void **state)
{
	const struct wire_op read = { OP_READ, 1, DATA_AT, NULL };
	const struct wire_op write = { OP_WRITE, (uint32_t)BLOCK_BYTES, DATA_AT + BAD, NULL };
	struct rig *rig = *state;
	char message[MESSAGE_BYTES];
	const char *answer;
	struct reply reply;
	struct peer peer;
	size_t len;

	rig_serve(rig);
	assert_int_equal(peer_log_in(&peer, rig->far, ROLE_WRITE), STATUS_OK);
	poison(rig, DATA_AT + BAD);
	/* The target is kept in its first reply, so that it finds the other two together. */
	socket_fabric.before_post = hold_target_after_this_post;
	peer_send(&peer, message, make_request(message, 1, read));
	wait_until(target_is_held);
	peer_send(&peer, message, make_request(message, 2, write));
	peer_send(&peer, message, make_request(message, 3, read));
	wait_until(has_delivered_all(&peer));
	target_is_held = false;
	assert_int_not_equal(peer_receive(&peer, &answer), 0);
	len = peer_receive(&peer, &answer);
	assert_true(reply_decode(answer, len, &reply));
	peer_leave(&peer);
	assert_int_equal(poisoned_pages(), 0);
	assert_int_equal(reply.status, STATUS_POISON);
}

/* Both hosts crash in a write: the far one has only cleared its poison, and the near one is torn.
 */
static void crash_in_clearing(struct rig *rig, uint64_t flags)
{
	struct fixture *fix = rig->fix;

	rig_serve(rig);
	assert_ok(rig_try_create(rig, PMRAID_LEVEL_1, "RL", flags | PMRAID_OPEN_NO_THREAD));
	model_write(fix, BLOCK_BYTES, BAD, 0);
	handle_discard(fix->vol);
	fix->vol = NULL;
	file_write(rig->far->file.text, zeros, BLOCK_BYTES, DATA_AT + BAD);
	memset(fix->model + BAD, 0, LINE_BYTES);
	file_write(fix->members[1], zeros, LINE_BYTES, DATA_AT + BAD);
	assert_ok(rig_try_open(rig, UINT64_MAX, 0));
	model_check(fix, BLOCK_BYTES, BAD);
	assert_ok(rig_try_open(rig, SLOT(0), PMRAID_OPEN_DEGRADED));
	model_check(fix, BLOCK_BYTES, BAD);
}

static void recovery_believes_the_local_copy(void **state)
{
	crash_in_clearing(*state, 0);
}

static void recovery_believes_the_local_copy_if_neither_fits_its_sum(void **state)
{
	crash_in_clearing(*state, PMRAID_CREATE_CHECKSUMS);
}

static void poison_in_the_metadata_is_cleared(void **state)
{
	static const uint64_t places[] = { 0, SUPERBLOCK_BYTES, RESERVATION_OFFSET,
					   RESERVATION_OFFSET + RESERVATION_SPACING };
	struct rig *rig = *state;
	struct pmraid *vol;

	start(rig, UINT64_MAX, 0);
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		fixture_close(rig->fix);
		wait_until(!socket_fabric.links);
		poison(rig, places[i]);
		assert_ok(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED));
		model_write(rig->fix, 100, 0, 0);
		await_mirror(rig);
		assert_int_equal(poisoned_pages(), 0);
	}
	fixture_close(rig->fix);
	rig_stop_serving(rig);
	rig_serve(rig);
	assert_refused(open_far(&vol, far_uri(rig->far, "other").text, 0), ESTALE);
}

/* As Linux sends with vm.memory_failure_early_kill, when another program meets the poison. */
static void an_early_warning_does_not_end_the_target(void **state)
{
	siginfo_t info = { .si_signo = SIGBUS, .si_code = BUS_MCEERR_AO };
	struct rig *rig = *state;

	start(rig, SLOT(1), 0);
	info.si_addr = rig->target->served.member->base + DATA_AT + BAD;
	info.si_addr_lsb = 12;
	assert_true(pmraid_handle_sigbus(&info, NULL));
	model_check(rig->fix, BAD, 0);
	fixture_close(rig->fix);
	rig_stop_serving(rig);
	assert_false(pmraid_handle_sigbus(&info, NULL));
}

static void cut_short(const struct far *far)
{
	file_resize(far->file.text, DATA_AT);
}

static void cut_in_the_last_page(const struct far *far)
{
	file_resize(far->file.text, MEMBER_BYTES - 200);
}

static void cut_and_lengthen(const struct far *far)
{
	file_resize(far->file.text, 0);
	file_resize(far->file.text, MEMBER_BYTES);
}

static void overwrite(const struct far *far)
{
	for (uint64_t at = 0; at <= SUPERBLOCK_BYTES; at += SUPERBLOCK_BYTES)
		scribble(far->file.text, at);
	scribble(far->file.text, MEMBER_BYTES - 1);
}

/* The handle has no thread, so only the target can have noticed. */
static void a_spoilt_member_gives_errors_and_never_other_bytes(void **state)
{
	static void (*const accidents[])(const struct far *) = { cut_short, cut_in_the_last_page,
								 cut_and_lengthen, overwrite };
	struct rig *rig = *state;

	start(rig, SLOT(1), PMRAID_OPEN_NO_THREAD);
	file_copy(rig->far->file.text, rig->second.file.text);
	for (size_t i = 0; i < COUNT_OF(accidents); i++) {
		model_check(rig->fix, 100, rig->fix->size - 100);
		accidents[i](rig->far);
		assert_unreadable(rig, rig->fix->size - 100);
		discard_handle(rig);
		wait_until(!socket_fabric.links);

		/* The target goes on, and serves the member once that is put back. */
		file_copy(rig->second.file.text, rig->far->file.text);
		assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED | PMRAID_OPEN_NO_THREAD));
	}
	assert_int_equal(rig_logged(rig, "shrank") + rig_logged(rig, "overwritten"),
			 COUNT_OF(accidents));
}

static void a_member_that_is_cut_under_load_is_failed(void **state)
{
	struct rig *rig = *state;

	start(rig, UINT64_MAX, 0);
	load_start(&rig->load, rig->fix, MIB, 4 * KIB);
	load_await(&rig->load, 8);
	cut_short(rig->far);
	await_failure(rig, "slot 1");
	load_await(&rig->load, 8);
	load_stop(&rig->load);
	model_check(rig->fix, MIB, 0);
}

/* At its old length it has a hole, where the handle has written nothing that could show it. */
static void a_member_that_was_lost_gets_everything(void **state)
{
	struct rig *rig = *state;

	start(rig, UINT64_MAX, 0);
	model_write(rig->fix, 100, 0, 0);
	file_resize(rig->far->file.text, MEMBER_BYTES - MIB);
	await_failure(rig, "was lost by its target");
	file_resize(rig->far->file.text, MEMBER_BYTES);
	assert_int_equal(await_mirror(rig), rig->fix->size);
}

/* Only the target sees the cut. The superblocks stay as they were. */
static void cut_while_closed(struct rig *rig, bool writes_meanwhile)
{
	start(rig, UINT64_MAX, 0);
	fixture_close(rig->fix);
	file_resize(rig->far->file.text, DATA_AT);
	assert_ok(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED | PMRAID_OPEN_READONLY));
	assert_int_not_equal(rig_logged(rig, "shrank"), 0);
	if (writes_meanwhile) {
		assert_ok(rig_try_open(rig, SLOT(0), PMRAID_OPEN_DEGRADED));
		model_write(rig->fix, 100, 0, 0);
	}
	fixture_close(rig->fix);
	file_resize(rig->far->file.text, MEMBER_BYTES);
	assert_ok(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_DEGRADED));
	model_write(rig->fix, 100, 0, 0);
	assert_int_equal(await_mirror(rig), rig->fix->size);

	/* It is believed again. */
	assert_ok(rig_try_open(rig, UINT64_MAX, PMRAID_OPEN_READONLY));
	assert_int_equal(member_info(rig->fix->vol, 1).state, PMRAID_MEMBER_ACTIVE);
}

static void a_member_that_was_cut_while_closed_gets_everything(void **state)
{
	cut_while_closed(*state, false);
}

static void a_member_that_was_cut_while_failed_gets_everything(void **state)
{
	cut_while_closed(*state, true);
}

static void a_deleted_member_is_failed_and_its_successor_served(void **state)
{
	struct rig *rig = *state;

	start(rig, UINT64_MAX, 0);
	model_write(rig->fix, 100, 0, 0);
	assert_sys(unlink(rig->far->file.text));
	await_failure(rig, "was deleted");
	model_write(rig->fix, 100, 0, 0);
	wait_until(rig_logged(rig, "to serve the member"));
	file_resize(rig->far->file.text, MEMBER_BYTES);
	far_await(rig->fix->vol, PMRAID_EVENT_REBUILD_FAILED);
	assert_ok(pmraid_replace(rig->fix->vol, 1, rig->far->uri.text, 0));
	await_mirror(rig);
}

#define SKIPPED 77

static int run_out_of_space(void *arg)
{
	struct rig *rig = arg;
	struct path dir = path_join(rig->fix->dir.text, "small");
	int fd;

	assert_sys(mkdir(dir.text, 0700));
	if (!tmpfs_mount(dir.text, MEMBER_BYTES / 2))
		return SKIPPED;
	rig->far->file = path_join(dir.text, "far");
	file_resize(rig->far->file.text, MEMBER_BYTES);
	assert_refused(rig_try_serve(rig), ENOSPC);
	tmpfs_limit(dir.text, 2 * MEMBER_BYTES);
	start(rig, UINT64_MAX, 0);
	fd = assert_sys(open(rig->far->file.text, O_RDWR | O_CLOEXEC));
	dig_holes(fd, DATA_AT);
	close(fd);
	tmpfs_limit(dir.text, 0);
	model_write(rig->fix, 5000, 4 * MIB, 0);
	await_failure(rig, "ran out of space on its target");
	tmpfs_limit(dir.text, 2 * MEMBER_BYTES);
	await_mirror(rig);
	return 0;
}

static void a_full_member_is_failed_until_there_is_space(void **state)
{
	int status = child_run(run_out_of_space, *state);

	if (status == SKIPPED)
		skip();
	assert_int_equal(status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_FOR_BOTH_METHODS(poison_in_the_only_copy_is_an_error_until_it_is_written),
		RIG_FOR_BOTH_METHODS(a_scrub_heals_poison_from_the_local_copy),
		RIG_FOR_BOTH_METHODS(a_write_that_meets_poison_heals_it),
		RIG_TEST(whole_blocks_are_written_over_poison_in_passing),
		RIG_VARIANT(a_write_that_clears_poison_is_not_answered_by_a_read, "appliance"),
		RIG_TEST(recovery_believes_the_local_copy),
		RIG_TEST(recovery_believes_the_local_copy_if_neither_fits_its_sum),
		RIG_FOR_BOTH_METHODS(poison_in_the_metadata_is_cleared),
		RIG_TEST(an_early_warning_does_not_end_the_target),
		RIG_FOR_BOTH_METHODS(a_spoilt_member_gives_errors_and_never_other_bytes),
		RIG_FOR_BOTH_METHODS(a_member_that_is_cut_under_load_is_failed),
		RIG_FOR_BOTH_METHODS(a_member_that_was_lost_gets_everything),
		RIG_FOR_BOTH_METHODS(a_member_that_was_cut_while_closed_gets_everything),
		RIG_TEST(a_member_that_was_cut_while_failed_gets_everything),
		RIG_FOR_BOTH_METHODS(a_deleted_member_is_failed_and_its_successor_served),
		RIG_TEST(a_full_member_is_failed_until_there_is_space),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
