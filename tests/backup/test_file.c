/* SPDX-License-Identifier: BSD-3-Clause */
/* The image's file: it appears only when it is whole, and overwrites nothing. */
#include <errno.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "images.h"
#include "injury.h"
#include "process.h"
#include "tmpfs.h"

static struct fixture *start(void **state)
{
	struct fixture *fix = *state;

	fix->shape = (struct shape)UNSTRIPED(1, 2);
	start_volume(fix, 0);
	return fix;
}

static uint64_t now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool look_for_the_file(struct attempt *attempt)
{
	assert_false(file_exists(image_path(attempt->fix).text));
	return false;
}

static void a_reader_makes_a_private_image_at_its_rate_and_changes_nothing(void **state)
{
	struct fixture *fix = start(state);
	struct attempt attempt = { .fix = fix, .rate = fix->size * 4, .midway = look_for_the_file };
	unsigned descriptors;
	uint64_t digest, began_ns;
	struct stat status;

	fixture_open(fix, PMRAID_OPEN_READONLY);
	digest = scratch_digest(fix->dir.text);
	descriptors = count_descriptors();
	began_ns = now_ns(CLOCK_MONOTONIC);
	assert_ok(try_backup(&attempt));
	assert_true(now_ns(CLOCK_MONOTONIC) - began_ns >= 249000000);
	assert_in_range(attempt.report.time_ns / 1000000000, time(NULL) - 3600, time(NULL) + 3600);
	assert_int_equal(attempt.report.copied_bytes, fix->size);
	assert_int_equal(attempt.report.pause_ns, 0);
	assert_sys(stat(image_path(fix).text, &status));
	assert_int_equal(status.st_mode & 0077, 0);
	assert_image_is_model(&attempt);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
	assert_int_equal(count_descriptors(), descriptors);
}

static void refuse_target(struct fixture *fix, const char *name, int error, const char *words)
{
	assert_refused(pmraid_backup(fix->vol, path_join(fix->dir.text, name).text, NULL, NULL),
		       error);
	assert_message_has(words);
}

static void a_name_that_is_taken_or_bad_is_refused(void **state)
{
	struct fixture *fix = start(state);
	struct path spare = path_join(fix->dir.text, "spare");
	uint64_t digest;

	assert_ok(pmraid_spare_add(fix->vol, spare.text, 0));
	file_resize(path_join(fix->dir.text, "old").text, 5);
	assert_sys(symlink(fix->members[0], path_join(fix->dir.text, "link").text));
	digest = scratch_digest(fix->dir.text);
	assert_sys(symlink("nowhere", path_join(fix->dir.text, "dangling").text));
	refuse_target(fix, "old", EEXIST, "overwrites nothing");
	refuse_target(fix, "dangling", EEXIST, "overwrites nothing");
	refuse_target(fix, strrchr(fix->members[1], '/') + 1, EEXIST, "is a member");
	refuse_target(fix, "link", EEXIST, "is a member");
	refuse_target(fix, "spare", EEXIST, "is a member");
	refuse_target(fix, ".", EISDIR, "name the new file");
	refuse_target(fix, "new/", EISDIR, "name the new file");
	refuse_target(fix, "no/image", ENOENT, "check the path");
	assert_sys(unlink(path_join(fix->dir.text, "dangling").text));
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

static void bad_arguments_are_refused(void **state)
{
	struct fixture *fix = start(state);
	struct pmraid_backup_report report = { 0 };
	struct path image = image_path(fix);
	struct pmraid *inspector;

	assert_refused(pmraid_backup(NULL, image.text, NULL, NULL), EINVAL);
	assert_refused(pmraid_backup(fix->vol, NULL, NULL, NULL), EINVAL);
	assert_refused(pmraid_backup(fix->vol, "", NULL, NULL), EINVAL);
	assert_refused(pmraid_backup(fix->vol, image.text, NULL, &report), EINVAL);
	assert_refused(try_backup(&(struct attempt){ .fix = fix, .flags = 1 }), EINVAL);
	assert_refused(try_backup(&(struct attempt){ .fix = fix, .as_tool = true, .flags = 1 }),
		       EINVAL);
	assert_ok(open_members(&inspector, fix->members, 2, PMRAID_OPEN_INSPECT));
	assert_refused(pmraid_backup(inspector, image.text, NULL, NULL), EBADF);
	assert_ok(pmraid_close(inspector));
	assert_false(file_exists(image.text));
}

static int take_the_name(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	if (done_bytes == total_bytes)
		file_resize(arg, 5);
	return 0;
}

static void a_file_that_takes_the_name_meanwhile_stays(void **state)
{
	struct fixture *fix = start(state);
	struct path image = image_path(fix);
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts),
						 .progress = take_the_name,
						 .progress_arg = image.text };

	assert_refused(pmraid_backup(fix->vol, image.text, &opts, NULL), EEXIST);
	assert_int_equal(file_size(image.text), 5);
}

static int never_called(void *arg, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)arg;
	fail_test("%ju bytes of %ju were copied", (uintmax_t)done_bytes, (uintmax_t)total_bytes);
}

#define NO_TMPFS 77

static int back_up_without_room(void *arg)
{
	const struct pmraid_backup_opts opts = { .sz = sizeof(opts), .progress = never_called };
	struct fixture *fix = arg;
	struct path small = path_join(fix->dir.text, "small");
	bool mounted = !mkdir(small.text, 0700) && tmpfs_mount(small.text, fix->size - MIB);

	fixture_open(fix, PMRAID_OPEN_READONLY);
	if (mounted) {
		assert_refused(
			pmraid_backup(fix->vol, path_join(small.text, "image").text, &opts, NULL),
			ENOSPC);
		assert_message_has("free some space");
		assert_sys(umount(small.text));
	}
	assert_sys(rmdir(small.text));
	assert_sys(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ fix->size - 1, fix->size - 1 }));
	assert_refused(pmraid_backup(fix->vol, image_path(fix).text, &opts, NULL), EFBIG);
	assert_message_has("ulimit -f");
	fixture_close(fix);
	return mounted ? 0 : NO_TMPFS;
}

static void too_little_room_is_told_before_the_copy(void **state)
{
	struct fixture *fix = start(state);
	int status;

	fixture_close(fix);
	status = child_run(back_up_without_room, fix);
	if (status == NO_TMPFS)
		skip();
	assert_int_equal(status, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(a_reader_makes_a_private_image_at_its_rate_and_changes_nothing),
		FIXTURE_TEST(a_name_that_is_taken_or_bad_is_refused),
		FIXTURE_TEST(bad_arguments_are_refused),
		FIXTURE_TEST(a_file_that_takes_the_name_meanwhile_stays),
		FIXTURE_TEST(too_little_room_is_told_before_the_copy),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
