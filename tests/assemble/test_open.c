/* SPDX-License-Identifier: BSD-3-Clause */
/* Opening never guesses, and a refused open changes nothing. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model.h"
#include "process.h"

#define NOBODY 65534
#define LIST(...) (const char *[]){ __VA_ARGS__ }, COUNT_OF(((const char *[]){ __VA_ARGS__ }))

/* Leaves a closed volume with some data. */
static struct fixture *populate(void **state, enum pmraid_level level, unsigned members)
{
	struct fixture *fix = *state;

	fixture_create_as(fix, level, members, 0);
	model_write(fix, 300001, 1, 0);
	fixture_close(fix);
	return fix;
}

/* Opens and, if that works, reads and closes. */
static int open_changing_nothing(struct fixture *fix, const char *const members[], size_t count,
				 uint64_t flags)
{
	uint64_t digest = scratch_digest(fix->dir.text);
	unsigned descriptors = count_descriptors();
	int result = open_members(&fix->vol, members, count, flags);

	if (result == 0) {
		model_check(fix, 400000, 0);
		fixture_close(fix);
	}
	if (scratch_digest(fix->dir.text) != digest)
		fail_test("open gave %d and changed the directory", result);
	assert_int_equal(count_descriptors(), descriptors);
	assert_int_equal(count_mappings(fix->dir.text), 0);
	return result;
}

static void bad_arguments_are_refused(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);
	struct {
		struct pmraid_open_opts opts;
		uint64_t tail;
	} longer = { { .sz = sizeof(longer) }, 1 };

	assert_refused(open_changing_nothing(fix, fix->members, 0, 0), EINVAL);
	assert_refused(open_changing_nothing(fix, fix->members, 2, UINT64_C(1) << 63), EINVAL);
	assert_refused(open_changing_nothing(fix, fix->members, 2, PMRAID_CREATE_FORCE), EINVAL);
	assert_refused(open_changing_nothing(fix, fix->members + 2, 2, 0), ENOENT);
	assert_true(pmraid_open(&fix->vol, fix->members, 2, &longer.opts) < 0);
	longer.tail = 0;
	assert_ok(pmraid_open(&fix->vol, fix->members, 2, &longer.opts));
	fixture_close(fix);
	longer.opts = (struct pmraid_open_opts){ .sz = sizeof(size_t), .flags = UINT64_MAX };
	assert_ok(pmraid_open(&fix->vol, fix->members, 2, &longer.opts));
}

static void a_shorter_info_is_not_overrun(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);
	struct pmraid_info info = { .sz = offsetof(struct pmraid_info, state), .member_count = 77 };

	fixture_open(fix, 0);
	assert_ok(pmraid_get_info(fix->vol, &info));
	assert_int_equal(info.sz, offsetof(struct pmraid_info, state));
	assert_int_equal(info.level, PMRAID_LEVEL_1);
	assert_int_equal(info.member_count, 77);
}

static void opening_and_reading_change_nothing(void **state)
{
	static const uint64_t flags[] = { 0, PMRAID_OPEN_READONLY, PMRAID_OPEN_PREFAULT,
					  PMRAID_OPEN_NO_THREAD | PMRAID_OPEN_NO_SIGBUS_HANDLER };
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		assert_ok(open_changing_nothing(fix, fix->members, 2, flags[i]));
}

static void an_absent_member_needs_the_flag_and_reading_costs_no_redundancy(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);

	assert_refused(open_changing_nothing(fix, fix->members, 2, 0), ENXIO);
	assert_refused(open_changing_nothing(fix, fix->members, 2, PMRAID_OPEN_READONLY), ENXIO);
	assert_refused(open_changing_nothing(fix, fix->members + 1, 3, 0), ENXIO);
	assert_refused(open_changing_nothing(fix, fix->members, 1, PMRAID_OPEN_DEGRADED), EIO);
	assert_ok(open_changing_nothing(fix, fix->members + 1, 3, PMRAID_OPEN_DEGRADED));
	fixture_take_away(fix, 2);
	assert_int_equal(member_info(fix->vol, 2).state, PMRAID_MEMBER_MISSING);
	assert_int_equal(volume_info(fix->vol).tolerates_now, 0);
	assert_refused(pmraid_write(fix->vol, "x", 1, fix->size, 0), ERANGE);
	fix->away = 0;
	fixture_open(fix, 0);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
}

static void a_member_that_missed_a_write_is_never_read(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);

	fixture_take_away(fix, 0);
	model_write(fix, 300001, 1, 0);
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_FAILED);
	fix->away = 0;
	fixture_open(fix, 0);
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_FAILED);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
	model_check_windows(fix);
}

static void old_copies_and_duplicates_are_recognised(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);
	struct path copy = fixture_copy_member(fix, 0, "copy");
	const char **m = fix->members;

	assert_refused(open_changing_nothing(fix, LIST(m[0], m[1], copy.text), 0), ENOTUNIQ);
	fixture_open(fix, 0);
	model_write(fix, 300001, 1, 0);
	fixture_close(fix);
	assert_refused(open_changing_nothing(fix, LIST(copy.text, m[1]), 0), ENXIO);
	assert_message_has("copy");
	assert_ok(open_changing_nothing(fix, LIST(copy.text, m[1]), PMRAID_OPEN_DEGRADED));
	assert_ok(open_members(&fix->vol, LIST(copy.text, m[1]), PMRAID_OPEN_INSPECT));
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_STALE);
}

static void diverged_halves_are_refused(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);

	/* The second half gets further ahead, which must not make it the winner. */
	for (unsigned round = 0; round < 4; round++) {
		fix->away = round ? SLOT(0) : SLOT(1);
		fixture_open(fix, PMRAID_OPEN_DEGRADED);
		model_write(fix, 100, 0, 0);
		fixture_close(fix);
		if (round)
			assert_refused(
				open_changing_nothing(fix, fix->members, 2, PMRAID_OPEN_DEGRADED),
				ENOTUNIQ);
	}
}

static void members_of_another_volume_are_refused(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);
	struct path foreign = fixture_copy_member(fix, 1, "foreign");
	const char *dir = fix->dir.text;

	populate(state, PMRAID_LEVEL_1, 2);
	assert_refused(open_changing_nothing(fix, LIST(fix->members[0], foreign.text),
					     PMRAID_OPEN_DEGRADED),
		       EINVAL);
	assert_message_has("foreign");
	assert_true(open_changing_nothing(fix, &dir, 1, 0) < 0);
}

static void a_name_or_uuid_must_match_the_members_beside_it(void **state)
{
	static const uint64_t flags[] = { 0, PMRAID_OPEN_READONLY, PMRAID_OPEN_DEGRADED,
					  PMRAID_OPEN_INSPECT, PMRAID_OPEN_CONTROL };
	static const char *const wrong[] = { "name=test", "name=Prod", "name=pro", "NAME=test",
					     "uuid=00000000-0000-4000-8000-000000000001" };
	const struct pmraid_create_opts opts = { .sz = sizeof(opts),
						 .level = PMRAID_LEVEL_1,
						 .member_bytes = MEMBER_BYTES,
						 .name = "prod" };
	struct fixture *fix = *state;
	const char *dir = fix->dir.text;
	const char **m = fix->members;
	struct pmraid *other;
	char uuid[64];

	assert_ok(pmraid_create(&fix->vol, m, 2, &opts));
	(void)snprintf(uuid, sizeof(uuid), "uuid=%s", volume_info(fix->vol).uuid);
	assert_refused(open_members(&other, LIST("name=test", dir), PMRAID_OPEN_CONTROL), EINVAL);
	fixture_close(fix);
	for (size_t i = 0; i < COUNT_OF(wrong); i++) {
		for (size_t f = 0; f < COUNT_OF(flags); f++) {
			assert_refused(open_members(&other, LIST(wrong[i], dir), flags[f]), EINVAL);
			assert_message_has(wrong[i]);
		}
		assert_refused(open_members(&other, LIST(m[0], m[1], uuid, wrong[i]), 0), EINVAL);
		assert_refused(pmraid_wipe(LIST(dir, wrong[i]), 0), EINVAL);
	}
	assert_message_has("name=prod");
	assert_ok(open_members(&fix->vol, LIST("name=prod", dir, uuid), 0));
	fixture_close(fix);
	assert_ok(pmraid_wipe(LIST("name=prod", dir), 0));
	assert_refused(open_members(&other, LIST(uuid), 0), ENOENT);
	assert_message_has(uuid);
	assert_refused(open_members(&other, m, 2, 0), ENOENT);
}

static void links_lead_to_members_but_do_not_count_twice(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 2);
	const char **m = fix->members;
	int result;

	assert_sys(symlink("member0", m[2]));
	assert_sys(link(m[1], m[3]));
	assert_ok(open_changing_nothing(fix, LIST(m[3], m[2]), 0));
	result = open_changing_nothing(fix, LIST(m[1], m[3]), 0);
	assert_refused(result, result == -ENXIO ? ENXIO : EINVAL);
	assert_ok(open_changing_nothing(fix, LIST(fix->dir.text), 0));
}

static void a_directory_opens_and_its_other_files_are_ignored(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);
	struct path slashed = path_join(fix->dir.text, "");
	struct path inner = path_join(fix->dir.text, "inner");

	file_resize(fix->members[3], 0);
	file_resize(fix->members[4], MEMBER_BYTES);
	file_write(fix->members[4], "notes", 5, 0);
	assert_sys(mkfifo(fix->members[5], 0600));
	assert_sys(symlink("nowhere", fix->members[6]));
	assert_sys(mkdir(inner.text, 0700));
	assert_ok(open_changing_nothing(fix, LIST(slashed.text), 0));
	assert_refused(open_changing_nothing(fix, LIST(inner.text), 0), ENOENT);

	/* A partial copy must not pull in the original's members. */
	fixture_copy_member(fix, 0, "inner/a");
	fixture_copy_member(fix, 2, "inner/b");
	assert_refused(open_changing_nothing(fix, LIST(inner.text), 0), ENXIO);
	assert_ok(open_changing_nothing(fix, LIST(inner.text), PMRAID_OPEN_DEGRADED));
}

static void truncated_and_overwritten_members_count_as_lost(void **state)
{
	struct pmraid_examination found = { .sz = sizeof(found) };
	struct fixture *fix = populate(state, PMRAID_LEVEL_6, 4);
	uint8_t *junk = must_alloc(MIB);

	rng_fill(&fix->rng, junk, MIB);
	file_write(fix->members[1], junk, MIB, 0);
	free(junk);
	assert_refused(pmraid_examine(fix->members[1], &found), ENODATA);
	assert_refused(open_changing_nothing(fix, fix->members, 4, 0), ENXIO);
	file_resize(fix->members[0], MEMBER_BYTES / 4);
	assert_ok(open_changing_nothing(fix, fix->members, 4, PMRAID_OPEN_DEGRADED));
}

static int open_without_permission(void *arg)
{
	struct fixture *fix = arg;

	setfsuid(NOBODY); /* root may open anything; for other users this does nothing */
	assert_refused(open_members(&fix->vol, fix->members, 3, PMRAID_OPEN_DEGRADED), EACCES);
	assert_message_has("member1");
	assert_refused(open_members(&fix->vol, LIST(fix->dir.text), PMRAID_OPEN_DEGRADED), EACCES);
	return 0;
}

static void a_forbidden_member_is_not_taken_for_lost(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_5, 3);

	assert_sys(chmod(fix->dir.text, 0755));
	for (unsigned slot = 0; slot < 3; slot++)
		assert_sys(chmod(fix->members[slot], slot == 1 ? 0 : 0666));
	assert_int_equal(child_run(open_without_permission, fix), 0);
}

static void running_out_of_descriptors_is_not_taken_for_a_loss(void **state)
{
	struct fixture *fix = populate(state, PMRAID_LEVEL_1, 3);
	unsigned descriptors = count_descriptors();
	unsigned refusals = 0;
	struct rlimit usual;
	int result = -EMFILE;

	assert_sys(getrlimit(RLIMIT_NOFILE, &usual));
	for (struct rlimit low = { 3, usual.rlim_max }; result; low.rlim_cur++) {
		assert_true(low.rlim_cur < usual.rlim_cur);
		assert_sys(setrlimit(RLIMIT_NOFILE, &low));
		result = fixture_try_open(fix, PMRAID_OPEN_DEGRADED);
		assert_sys(setrlimit(RLIMIT_NOFILE, &usual));
		if (result) {
			assert_refused(result, EMFILE);
			assert_int_equal(count_descriptors(), descriptors);
			refusals++;
		}
	}
	assert_true(refusals >= 3);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SLOW_FIXTURE_TEST(bad_arguments_are_refused),
		SLOW_FIXTURE_TEST(a_shorter_info_is_not_overrun),
		SLOW_FIXTURE_TEST(opening_and_reading_change_nothing),
		SLOW_FIXTURE_TEST(an_absent_member_needs_the_flag_and_reading_costs_no_redundancy),
		SLOW_FIXTURE_TEST(a_member_that_missed_a_write_is_never_read),
		SLOW_FIXTURE_TEST(old_copies_and_duplicates_are_recognised),
		SLOW_FIXTURE_TEST(diverged_halves_are_refused),
		SLOW_FIXTURE_TEST(members_of_another_volume_are_refused),
		SLOW_FIXTURE_TEST(links_lead_to_members_but_do_not_count_twice),
		SLOW_FIXTURE_TEST(a_directory_opens_and_its_other_files_are_ignored),
		FIXTURE_TEST(a_name_or_uuid_must_match_the_members_beside_it),
		FIXTURE_TEST(truncated_and_overwritten_members_count_as_lost),
		FIXTURE_TEST(a_forbidden_member_is_not_taken_for_lost),
		FIXTURE_TEST(running_out_of_descriptors_is_not_taken_for_a_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
