/* SPDX-License-Identifier: BSD-3-Clause */
/* A volume has one writing handle or any number of reading ones, across processes and forks. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "model.h"
#include "process.h"

static int try_another(struct fixture *fix, uint64_t flags)
{
	struct pmraid *vol = NULL;
	int result = open_members(&vol, fix->members, fix->shape.members, flags);

	if (result == 0)
		assert_ok(pmraid_close(vol));
	return result;
}

static int try_writing(void *fix)
{
	return -try_another(fix, 0);
}

static int try_reading(void *fix)
{
	return -try_another(fix, PMRAID_OPEN_READONLY);
}

static void assert_others_get(struct fixture *fix, int writers, int readers)
{
	assert_int_equal(try_writing(fix), writers);
	assert_int_equal(try_reading(fix), readers);
	/*
	 * This comes last, to show that closing the other descriptors did not drop the open
	 * handle's lock.
	 */
	assert_int_equal(child_run(try_writing, fix), writers);
	assert_int_equal(child_run(try_reading, fix), readers);
}

static void one_writer_or_many_readers(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	assert_others_get(fix, EBUSY, EBUSY);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_others_get(fix, EBUSY, 0);
	/* A busy member is not a lost one. */
	fixture_take_away(fix, 0);
	assert_refused(try_another(fix, PMRAID_OPEN_DEGRADED), EBUSY);
	fixture_close(fix);
	assert_others_get(fix, 0, 0);
}

static void assert_no_io(struct pmraid *vol)
{
	struct pmraid_iov iov = { 0, "x", 1 };
	void *addr;
	char byte;

	assert_refused(pmraid_read(vol, &byte, 1, 0), EBADF);
	assert_refused(pmraid_readv(vol, &(struct pmraid_read_iov){ 0, &byte, 1 }, 1), EBADF);
	assert_refused(pmraid_write(vol, "x", 1, 0, 0), EBADF);
	assert_refused(pmraid_writev(vol, &iov, 1, PMRAID_WRITE_ATOMIC), EBADF);
	assert_refused(pmraid_zero(vol, 1, 0, 0), EBADF);
	assert_refused(pmraid_map(vol, &addr, 1, 0, 0), EBADF);
}

static int use_and_close_the_copy(void *arg)
{
	struct fixture *fix = arg;

	assert_no_io(fix->vol);
	pmraid_close(fix->vol);
	return 0;
}

static void a_forked_copy_gives_errors_and_changes_nothing(void **state)
{
	struct fixture *fix = *state;
	uint64_t digest;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	model_write(fix, 5000, 0, 0);
	digest = scratch_digest(fix->dir.text);
	assert_int_equal(child_run(use_and_close_the_copy, fix), 0);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	assert_others_get(fix, EBUSY, EBUSY);
	model_run(fix, 20);
}

static int wait_for_end_of_pipe(void *arg)
{
	int *ends = arg;
	char byte;

	close(ends[1]);
	return (int)read(ends[0], &byte, 1);
}

static void a_forked_child_holds_no_lock(void **state)
{
	struct fixture *fix = *state;
	int ends[2];
	pid_t child;
	int result;

	fixture_create_as(fix, PMRAID_LEVEL_1, 2, 0);
	assert_sys(pipe(ends));
	child = child_start(wait_for_end_of_pipe, ends);
	result = fixture_try_open(fix, 0);
	close(ends[0]);
	close(ends[1]);
	assert_int_equal(child_wait(child), 0);
	assert_ok(result);
}

static struct pmraid_info inspect(struct fixture *fix, size_t count)
{
	uint64_t digest = scratch_digest(fix->dir.text);
	struct pmraid_info info;
	struct pmraid *vol;

	assert_ok(open_members(&vol, fix->members, count, PMRAID_OPEN_INSPECT));
	info = volume_info(vol);
	assert_no_io(vol);
	assert_ok(pmraid_close(vol));
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	return info;
}

static void inspection_works_in_any_state_and_takes_no_lock(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_info info;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	model_write(fix, 5000, 0, 0);
	info = inspect(fix, 3);
	assert_int_equal(info.state, PMRAID_STATE_HEALTHY);
	assert_true(info.in_use && !info.needs_recovery);
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_false(volume_info(fix->vol).in_use);
	assert_others_get(fix, 0, 0);
	assert_int_equal(inspect(fix, 2).state, PMRAID_STATE_DEGRADED);
	assert_int_equal(inspect(fix, 1).state, PMRAID_STATE_FAILED);
}

static int store_the_model_and_die(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, 0);
	assert_ok(pmraid_write(fix->vol, fix->model, 300001, 0, 0));
	return raise(SIGKILL);
}

static void a_killed_writer_leaves_its_writes_for_a_writing_open(void **state)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, PMRAID_LEVEL_5, 3, 0);
	fixture_close(fix);
	rng_fill(&fix->rng, fix->model, 300001);
	assert_int_equal(child_run(store_the_model_and_die, fix), -SIGKILL);
	assert_true(inspect(fix, 3).needs_recovery);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_READONLY), EUCLEAN);
	fixture_open(fix, 0);
	model_check_windows(fix);
	model_check_redundancy(fix);
	assert_false(inspect(fix, 3).needs_recovery);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(one_writer_or_many_readers),
		FIXTURE_TEST(a_forked_copy_gives_errors_and_changes_nothing),
		FIXTURE_TEST(a_forked_child_holds_no_lock),
		SLOW_FIXTURE_TEST(inspection_works_in_any_state_and_takes_no_lock),
		FIXTURE_TEST(a_killed_writer_leaves_its_writes_for_a_writing_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
