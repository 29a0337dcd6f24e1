/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A target that is killed, stopped or cut off, what is there when it is back, and a killed primary.
 */
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "member/backend.h"
#include "peer.h"
#include "process.h"

#define SPAN_BYTES (256 * KIB)
#define EXTENTS 4

static void stop_target(struct rig *rig)
{
	int status;

	assert_sys(kill(rig->far->target, SIGSTOP));
	assert_sys(waitpid(rig->far->target, &status, WUNTRACED));
}

static void assert_caught_up(struct rig *rig)
{
	load_await(&rig->load, 8);
	wait_until(volume_info(rig->fix->vol).state == PMRAID_STATE_HEALTHY);
	load_stop(&rig->load);
	assert_in_range(await_mirror(rig), 0, SPAN_BYTES);
}

static void writes_go_on_when_the_target_is_killed(void **state)
{
	struct rig *rig = *state;

	rig_create(rig, 0);
	for (unsigned round = 0; round < (test_is_long() ? 20 : 2); round++) {
		load_start(&rig->load, rig->fix, SPAN_BYTES, 4 * KIB);
		load_await(&rig->load, 1 + (unsigned)rng_below(&rig->fix->rng, 20));
		far_kill(rig->far);
		await_failure(rig, "lost its connection");
		load_await(&rig->load, 8);
		far_start(rig->far);
		assert_caught_up(rig);
	}
}

static void time_out(struct rig *rig, bool stopped)
{
	rig_create(rig, 0);
	rig_reopen_impatient(rig);
	load_start(&rig->load, rig->fix, SPAN_BYTES, 4 * KIB);
	load_await(&rig->load, 8);
	if (stopped)
		stop_target(rig);
	socket_fabric.cut_off = !stopped;
	await_failure(rig, "did not answer in time");
	load_await(&rig->load, 8);
	socket_fabric.cut_off = false;
	assert_sys(kill(rig->far->target, SIGCONT));
	assert_caught_up(rig);
}

static void a_stopped_target_times_out(void **state)
{
	time_out(*state, true);
}

static void a_target_that_is_cut_off_times_out(void **state)
{
	time_out(*state, false);
}

static void an_idle_handle_notices_and_a_later_one_catches_up(void **state)
{
	struct rig *rig = *state;

	rig_create(rig, 0);
	model_write(rig->fix, MIB, 0, 0);
	far_kill(rig->far);
	await_failure(rig, "lost its connection");
	assert_ok(rig_try_open(rig, UINT64_MAX, 0));
	model_write(rig->fix, 100, 5 * MIB, 0);
	fixture_close(rig->fix);
	far_start(rig->far);
	assert_ok(rig_try_open(rig, UINT64_MAX, 0));
	assert_in_range(await_mirror(rig), REGION_BYTES, MIB + REGION_BYTES);
}

static void the_last_copy_gives_errors_when_it_goes(void **state)
{
	struct rig *rig = *state;
	char bytes[100];

	rig_create(rig, 0);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED));
	model_write(rig->fix, 100, 0, 0);
	far_kill(rig->far);
	assert_refused(pmraid_read(rig->fix->vol, bytes, sizeof(bytes), 0), EIO);
	assert_refused(pmraid_write(rig->fix->vol, bytes, sizeof(bytes), 0, 0), EIO);
	(void)pmraid_close(rig->fix->vol);
	rig->fix->vol = NULL;
	far_start(rig->far);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED));
	model_check(rig->fix, 100, 0);
}

static void swap_in(struct rig *rig, const char *file)
{
	far_kill(rig->far);
	model_write(rig->fix, 100, 0, 0);
	file_copy(file, rig->far->file.text);
	far_start(rig->far);
}

static void assert_left_alone(struct rig *rig, const char *file)
{
	swap_in(rig, file);
	far_await(rig->fix->vol, PMRAID_EVENT_REBUILD_FAILED);
	model_write(rig->fix, 100, 0, 0);
	assert_int_equal(volume_info(rig->fix->vol).state, PMRAID_STATE_DEGRADED);
	fixture_close(rig->fix);
	assert_int_equal(file_digest(rig->far->file.text), file_digest(file));
}

static void a_blank_member_is_left_alone(void **state)
{
	struct rig *rig = *state;

	rig_create(rig, 0);
	assert_left_alone(rig, rig->second.file.text);
}

static void another_volume_is_left_alone(void **state)
{
	struct rig *rig = *state;

	assert_ok(rig_try_create(rig, PMRAID_LEVEL_1, "LL", 0));
	model_write(rig->fix, 5000, 0, 0);
	fixture_close(rig->fix);
	assert_sys(rename(rig->fix->members[1], rig->second.file.text));
	assert_sys(unlink(rig->fix->members[0]));
	rig_create(rig, 0);
	assert_left_alone(rig, rig->second.file.text);
}

/* The target has one writer, and the handle's own attempt to reconnect may be that one. */
static void a_replacement_does_not_meet_the_handles_own_connection(void **state)
{
	struct rig *rig = *state;

	rig_create(rig, 0);
	swap_in(rig, rig->second.file.text);
	stop_target(rig);
	usleep(450000); /* most often an attempt is then under way */
	assert_sys(kill(rig->far->target, SIGCONT));
	assert_ok(pmraid_replace(rig->fix->vol, 1, rig->far->uri.text, 0));
	await_mirror(rig);
}

static void an_older_copy_gets_everything(void **state)
{
	struct rig *rig = *state;

	rig_create(rig, 0);
	model_write(rig->fix, 5000, MIB, 0);
	file_copy(rig->far->file.text, rig->second.file.text);
	model_write(rig->fix, 5000, 2 * MIB, 0);
	swap_in(rig, rig->second.file.text);
	assert_int_equal(await_mirror(rig), rig->fix->size);
}

/* In memory that the writer's process shares with the test. */
struct writer {
	struct rig *rig;
	uint64_t stream;
	atomic_uint acknowledged;
};

static void make_batch(const struct writer *writer, unsigned index, uint8_t *image,
		       struct pmraid_iov iov[EXTENTS])
{
	const uint64_t share = SPAN_BYTES / EXTENTS;
	struct rng rng = rng_stream(writer->stream + index);

	for (unsigned i = 0; i < EXTENTS; i++) {
		size_t len = 1 + rng_below(&rng, 20 * KIB);
		uint64_t offset = i * share + rng_below(&rng, share - len);

		rng_fill(&rng, image + offset, len);
		iov[i] = (struct pmraid_iov){ offset, image + offset, len };
	}
}

static int write_until_killed(void *arg)
{
	struct writer *writer = arg;
	struct fixture *fix = writer->rig->fix;
	struct pmraid_iov iov[EXTENTS];

	assert_ok(rig_try_open(writer->rig, UINT64_MAX, 0));
	for (unsigned index = 0; index < 100000; index++) {
		make_batch(writer, index, fix->model, iov);
		assert_ok(pmraid_writev(fix->vol, iov, EXTENTS, PMRAID_WRITE_ATOMIC));
		writer->acknowledged = index + 1;
	}
	return 1;
}

/* All that was acknowledged is there, and all or none of the next batch. The model follows. */
static void check_survivor(struct fixture *fix, struct writer *writer)
{
	static uint8_t found[SPAN_BYTES];
	struct pmraid_iov iov[EXTENTS];

	for (unsigned index = 0; index < writer->acknowledged; index++)
		make_batch(writer, index, fix->model, iov);
	assert_ok(pmraid_read(fix->vol, found, SPAN_BYTES, 0));
	if (memcmp(found, fix->model, SPAN_BYTES) != 0)
		make_batch(writer, writer->acknowledged, fix->model, iov);
	model_compare(fix, found, SPAN_BYTES, 0);
}

static void the_far_copy_survives_the_primary(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct writer *writer = mmap(NULL, sizeof(*writer), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct path other = far_uri(rig->far, "other");

	assert_ptr_not_equal(writer, MAP_FAILED);
	rig_create(rig, 0);
	for (unsigned round = 0; round < test_rounds(6); round++) {
		pid_t child;

		fixture_close(fix);
		*writer = (struct writer){ rig, rng_next(&fix->rng), 0 };
		child = child_start(write_until_killed, writer);
		wait_until(writer->acknowledged);
		usleep((useconds_t)rng_below(&fix->rng, 3000));
		assert_sys(kill(child, SIGKILL));
		assert_int_equal(child_wait(child), -SIGKILL);

		assert_ok(take_over(other.text));
		assert_ok(open_far(&fix->vol, other.text, 0));
		assert_true(volume_info(fix->vol).recovered);
		check_survivor(fix, writer);
		model_write(fix, 5000, 4 * MIB, 0);
		fixture_close(fix);

		assert_ok(take_over(rig->far->uri.text));
		assert_ok(rig_try_open(rig, UINT64_MAX, 0));
		assert_ok(pmraid_readd(fix->vol, fix->members[0], 0));
		assert_in_range(await_mirror(rig), REGION_BYTES, REGION_BYTES + SPAN_BYTES);
	}
	munmap(writer, sizeof(*writer));
}

/* Ends in turn by a close, by a failure with a write in flight, and by the target's dismissal. */
static void connect_once(struct rig *rig, unsigned round)
{
	struct member *member;
	uint64_t back = 0, word = round;

	assert_ok(member_open(rig->far->uri.text, MEMBER_WRITE,
			      &(struct connect_opts){ .timeout_ms = PATIENCE_MS }, &member));
	assert_true(member->ops->write(member, 16 * MIB, &word, sizeof(word)));
	if (round % 3 == 0) {
		assert_true(member->ops->read(member, 16 * MIB, &back, sizeof(back)));
		assert_int_equal(back, word);
	} else if (round % 3 == 1) {
		member_release(member);
	} else {
		assert_false(member->ops->read(member, MEMBER_BYTES, &back, sizeof(back)));
	}
	member_close(member);
}

struct holdings {
	unsigned descriptors, mappings;
	size_t heap_bytes; /* always 0 under a sanitizer, which looks for leaks itself */
};

static struct holdings settle(struct rig *rig)
{
	struct mallinfo2 heap;

	wait_until(!socket_fabric.links);
	heap = mallinfo2();
	return (struct holdings){ count_descriptors(), count_mappings(rig->fix->dir.text),
				  heap.uordblks + heap.hblkhd };
}

static void neither_end_leaks_over_1000_connections(void **state)
{
	struct rig *rig = *state;
	struct holdings before, after;

	rig_serve(rig);
	for (unsigned round = 0; round < 30; round++)
		connect_once(rig, round);
	before = settle(rig);
	for (unsigned round = 0; round < (test_is_quick() ? 100 : 1000); round++)
		connect_once(rig, round);
	after = settle(rig);
	assert_int_equal(after.descriptors, before.descriptors);
	assert_int_equal(after.mappings, before.mappings);
	/* Less than malloc()'s least block for each: it keeps some that were freed. */
	assert_in_range(after.heap_bytes, 0, before.heap_bytes + 24 * KIB);
}

/* A handle waits 0.1 seconds before it reconnects by itself, so here it is asked to. */
static void a_handle_does_not_leak_as_its_member_comes_and_goes(void **state)
{
	struct rig *rig = *state;
	unsigned descriptors;

	rig_serve(rig);
	rig_create(rig, 0);
	model_write(rig->fix, 100, 0, 0);
	descriptors = count_descriptors();
	for (unsigned round = 0; round < (test_is_long() ? 1000 : 20); round++) {
		assert_ok(pmraid_fail(rig->fix->vol, 1));
		model_write(rig->fix, 100, round * KIB, 0);
		assert_ok(pmraid_readd(rig->fix->vol, rig->far->uri.text, 0));
		assert_ok(pmraid_wait(rig->fix->vol, -1));
	}
	assert_in_range(await_mirror(rig), REGION_BYTES, MIB);
	wait_until(socket_fabric.links == 2 && count_descriptors() == descriptors);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_FOR_BOTH_METHODS(writes_go_on_when_the_target_is_killed),
		RIG_FOR_BOTH_METHODS(a_stopped_target_times_out),
		RIG_FOR_BOTH_METHODS(a_target_that_is_cut_off_times_out),
		RIG_TEST(an_idle_handle_notices_and_a_later_one_catches_up),
		RIG_FOR_BOTH_METHODS(the_last_copy_gives_errors_when_it_goes),
		RIG_FOR_BOTH_METHODS(a_blank_member_is_left_alone),
		RIG_TEST(another_volume_is_left_alone),
		RIG_TEST(a_replacement_does_not_meet_the_handles_own_connection),
		RIG_TEST(an_older_copy_gets_everything),
		RIG_FOR_BOTH_METHODS(the_far_copy_survives_the_primary),
		RIG_FOR_BOTH_METHODS(neither_end_leaks_over_1000_connections),
		RIG_TEST(a_handle_does_not_leak_as_its_member_comes_and_goes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
