/* SPDX-License-Identifier: BSD-3-Clause */
/* A backup beside the rest of a volume's life: maps, repairs, other backups, a grow and a close. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "images.h"
#include "injury.h"
#include "process.h"
#include "reshape.h"

static const struct shape mappable[] = { STRIPED(0, 2), UNSTRIPED(1, 2) };
static const struct shape mirror[] = { UNSTRIPED(1, 2) };

static bool try_maps(struct attempt *attempt)
{
	struct pmraid *vol = attempt->fix->vol;
	void *addr;

	assert_refused(pmraid_map(vol, &addr, MIB, 0, PMRAID_MAP_WRITE), EBUSY);
	assert_message_has("a backup is running");
	assert_ok(pmraid_map(vol, &addr, MIB, 0, 0));
	assert_ok(pmraid_unmap(vol, addr));
	return false;
}

static void backups_and_writable_maps_exclude_each_other(void **state)
{
	struct fixture *fix = *state;
	struct attempt attempt = { .fix = fix, .as_tool = true, .midway = try_maps };
	void *addr;

	start_volume(fix, 0);
	assert_ok(pmraid_map(fix->vol, &addr, MIB, 0, PMRAID_MAP_WRITE));
	rng_fill(&fix->rng, fix->model, 64 * KIB);
	memcpy(addr, fix->model, 64 * KIB);
	assert_refused(try_backup(&attempt), EBUSY);
	assert_message_has("mapped for stores");
	assert_ok(pmraid_unmap(fix->vol, addr));
	assert_ok(try_backup(&attempt));
	assert_image_is_model(&attempt);
	assert_ok(pmraid_map(fix->vol, &addr, MIB, 0, PMRAID_MAP_WRITE));
}

struct race {
	struct pmraid *vol;
	atomic_bool stopping, mapped;

	atomic_int error;
};

static void *keep_mapping(void *arg)
{
	struct race *race = arg;

	while (!race->stopping && !race->error) {
		void *addr;
		int rc = pmraid_map(race->vol, &addr, 64 * KIB, 0, PMRAID_MAP_WRITE);

		if (!rc) {
			race->mapped = true;
			usleep(100);
			race->mapped = false;
			rc = pmraid_unmap(race->vol, addr);
			usleep(100);
		}
		race->error = rc == -EBUSY ? 0 : rc;
	}
	return NULL;
}

static int look_for_a_map(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	const struct race *race = arg;

	assert_true(done_bytes < total_bytes);
	assert_false(race->mapped);
	return 1;
}

static void so_they_do_in_a_race(void **state)
{
	struct fixture *fix = *state;
	struct race race = { 0 };
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts),
						 .progress = look_for_a_map,
						 .progress_arg = &race };
	unsigned started = 0, refused = 0;
	pthread_t thread;

	fixture_create_as(fix, PMRAID_LEVEL_LINEAR, 1, 0);
	race.vol = fix->vol;
	assert_int_equal(pthread_create(&thread, NULL, keep_mapping, &race), 0);
	while ((started < test_rounds(10) || !refused) && !race.error) {
		int rc = pmraid_backup(fix->vol, image_path(fix).text, &opts, NULL);

		assert_true(rc == -ECANCELED || rc == -EBUSY);
		++*(rc == -EBUSY ? &refused : &started);
	}
	race.stopping = true;
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_int_equal(race.error, 0);
}

static bool start_another_and_give_up(struct attempt *attempt)
{
	assert_refused(
		try_backup(&(struct attempt){ .fix = attempt->fix, .as_tool = !attempt->as_tool }),
		EBUSY);
	assert_message_has("another backup");
	model_write(attempt->fix, 100, 0, 0);
	return true;
}

static void one_runs_at_a_time_and_the_next_may_follow_at_once(void **state)
{
	struct attempt attempt = { .fix = *state, .midway = start_another_and_give_up };

	start_volume(attempt.fix, 0);
	assert_refused(try_backup(&attempt), ECANCELED);
	attempt.as_tool = true;
	assert_refused(try_backup(&attempt), ECANCELED);
	assert_backs_up(attempt.fix, false);
	await(!count_mappings("pmraid-backup"));
}

/* To the application, a tool that is held up here is like one whose disk hangs. */
static bool replace_a_member(struct attempt *attempt)
{
	replace_member(attempt->fix, 0);
	model_write(attempt->fix, 64 * KIB, 0, 0);
	return false;
}

static void repairs_go_on_while_the_tool_hangs(void **state)
{
	struct attempt attempt = { .fix = *state, .as_tool = true, .midway = replace_a_member };

	start_volume(attempt.fix, 0);
	assert_ok(try_backup(&attempt));
	assert_image_is_model(&attempt);
}

static bool grow_the_volume(struct attempt *attempt)
{
	grow(attempt->fix, MEMBER_BYTES + 4 * MIB, 0);
	model_write(attempt->fix, 8 * MIB, attempt->fix->size - 8 * MIB, 0);
	return false;
}

static void a_grow_ends_it_and_the_next_has_the_new_size(void **state)
{
	struct attempt attempt = { .fix = *state, .as_tool = true, .midway = grow_the_volume };

	start_volume(attempt.fix, 0);
	assert_refused(try_backup(&attempt), ESTALE);
	assert_message_has("has grown");
	assert_backs_up(attempt.fix, true);
}

static bool close_the_volume(struct attempt *attempt)
{
	fixture_close(attempt->fix);
	return false;
}

static void a_close_ends_it(void **state)
{
	struct attempt attempt = { .fix = *state, .as_tool = true, .midway = close_the_volume };

	start_volume(attempt.fix, 0);
	assert_refused(try_backup(&attempt), ENOTCONN);
	assert_message_has("closed the volume");
	assert_int_equal(count_mappings("pmraid-backup"), 0);
}

#define LONG_WRITE_BYTES (12 * MIB)

struct flood {
	struct pmraid *vol;
	atomic_bool stopping;
	atomic_uint writes;
	atomic_int error;
};

static void *keep_flooding(void *arg)
{
	struct flood *flood = arg;
	uint8_t *bytes = malloc(LONG_WRITE_BYTES);

	while (!flood->stopping && !flood->error) {
		if (bytes)
			memset(bytes, (int)(flood->writes % 255 + 1), LONG_WRITE_BYTES);
		flood->error = pmraid_write(flood->vol, bytes, LONG_WRITE_BYTES, 0, 0);
		flood->writes++;
	}
	free(bytes);
	return NULL;
}

/* While the writer is not slowed, no pass ends before it has undone the work. */
static int outrun_the_copy(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	struct flood *flood = arg;
	unsigned writes = flood->writes;

	(void)total_bytes;
	if (done_bytes > pmraid_size(flood->vol) - MIB && done_bytes < pmraid_size(flood->vol))
		await(flood->writes >= writes + 2 || flood->error);
	return 0;
}

static void writes_that_exceed_a_last_pass_are_slowed_until_it_fits(void **state)
{
	struct fixture *fix = *state;
	struct flood flood = { 0 };
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts),
						 .bytes_per_second = 200 * MIB,
						 .progress = outrun_the_copy,
						 .progress_arg = &flood };
	struct pmraid_backup_report report = { .sz = sizeof(report) };
	pthread_t thread;
	uint8_t *image;
	int rc;

	fixture_create_as(fix, PMRAID_LEVEL_LINEAR, 1, 0);
	flood.vol = fix->vol;
	assert_int_equal(pthread_create(&thread, NULL, keep_flooding, &flood), 0);
	rc = pmraid_backup(fix->vol, image_path(fix).text, &opts, &report);
	flood.stopping = true;
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_ok(rc);
	assert_int_equal(flood.error, 0);
	image = take_image(fix);
	assert_true(image[0] && report.copied_bytes >= fix->size + LONG_WRITE_BYTES);
	memset(fix->model, image[0], LONG_WRITE_BYTES);
	model_compare(fix, image, fix->size, 0);
	free(image);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(so_they_do_in_a_race),
		SLOW_FIXTURE_TEST(writes_that_exceed_a_last_pass_are_slowed_until_it_fits),
	};
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(backups_and_writable_maps_exclude_each_other, mappable);
	failed += cmocka_run_group_tests(tests, NULL, NULL);
	failed += RUN_FOR_SHAPES(one_runs_at_a_time_and_the_next_may_follow_at_once, mirror);
	failed += RUN_FOR_SHAPES(repairs_go_on_while_the_tool_hangs, mirror);
	failed += RUN_FOR_SHAPES(a_grow_ends_it_and_the_next_has_the_new_size, mirror);
	failed += RUN_FOR_SHAPES(a_close_ends_it, mirror);
	return failed != 0;
}
