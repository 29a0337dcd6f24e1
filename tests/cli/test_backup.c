/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid backup, and restoring its image. */
#include <signal.h>
#include <stdio.h>

#include "application.h"

static void assert_no_image(void)
{
	run(0, "! ls -A | grep -e image -e partial");
}

static void an_image_restores_to_another_level(void **state)
{
	int64_t size;

	(void)state;
	fill_volume("1", "a b");
	run(0, "pmraid backup --to image --json v");
	assert_string_equal(err, "");
	assert_string_equal(json_text("/path"), "image");
	assert_int_equal(json_object_get_boolean(json_at("/live")), live);
	assert_int_equal(json_number("/lost_bytes"), 0);
	size = json_number("/size_bytes");
	assert_int_equal(json_number("/copied_bytes"), size);
	release();
	run(0, "pmraid read v | cmp - image && cmp -n 4M image data");
	run(0, "mkdir w && pmraid create --level 5 --size 32M w/a w/b w/c");
	run(0, "pmraid write w < image && pmraid read --length %jd w | cmp - image",
	    (intmax_t)size);
}

static void a_volume_that_nobody_holds_is_changed_only_to_recover_it(void **state)
{
	struct job writer;

	(void)state;
	fill_volume("5", "a b c");
	run(0, "mv v/c c");
	remember_files();
	refused(1, "--degraded", "pmraid backup --to image v");
	run(0, "pmraid backup --degraded --to image v");
	assert_has(out, "Image        image\n");
	assert_has(err, "degraded, without slot 2");
	assert_files_unchanged();
	run(0, "cmp -n 4M image data && rm image && mv c v");

	writer = start("exec pmraid write v");
	await_detail("\"live\": true");
	run(0, "head -c 2M data > /proc/%d/fd/0", writer.pid);
	await_success("pmraid examine --json v/a | grep -q '\"in_use\": true'");
	assert_return_code(kill(writer.pid, SIGKILL), 0);
	finish(&writer, KILLED_BY(SIGKILL));
	run(0, "pmraid backup --to image v");
	assert_has(err, "recovering it first");
	run(0, "cmp -n 4M image data");
}

static void a_bad_target_is_refused(void **state)
{
	(void)state;
	fill_volume("1", "a b");
	refused(USAGE, "--to is missing", "pmraid backup v");
	refused(USAGE, "standard output", "pmraid backup --to - v");
	refused(USAGE, "names a volume", "pmraid backup --to name=db v");
	refused(USAGE, "would become the image", "pmraid backup --to 'image\r' v");
	refused(USAGE, "is a URI", "pmraid backup --to nbd+unix:///?socket=none v");
	refused(1, "overwrites nothing", "pmraid backup --to data v");
	refused(1, "is a member", "pmraid backup --to v/b v");
	refused(1, "not a file's name", "pmraid backup --to v v");
	refused(1, "ulimit -f", "ulimit -f 1000; pmraid backup --to image v");
	assert_no_image();
	assert_data_on("v");
}

/* It has begun once it has a file with no name, which is smaller than the memory that it shares. */
static struct job start_slow_backup(void)
{
	struct job job = start("exec pmraid backup --rate 16K --to image v");
	char command[128];

	snprintf(command, sizeof(command),
		 "stat -Lc %%h:%%s /proc/%d/fd/* 2>&1 | grep -q '^0:[1-9][0-9]\\{3,6\\}$'",
		 job.pid);
	await_success(command);
	return job;
}

static void a_signal_leaves_no_file_and_the_next_backup_works(void **state)
{
	static const int signals[] = { SIGTERM, SIGKILL };

	(void)state;
	fill_volume("1", "a b");
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct job job = start_slow_backup();

		assert_return_code(kill(job.pid, signals[i]), 0);
		finish(&job, KILLED_BY(signals[i]));
		assert_int_equal(count_of(err, "image was not made"), signals[i] == SIGTERM);
		assert_no_image();
	}
	run(0, "pmraid backup --to image v && cmp -n 4M image data");
}

static void so_does_the_death_of_the_application(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	hold();
	job = start_slow_backup();
	refused(1, "another backup", "pmraid backup --to other v");
	kill_application();
	finish(&job, 1);
	assert_has(err, "closed the volume, or ended");
	assert_no_image();
}

static void a_terminal_gets_a_progress_bar(void **state)
{
	struct job job;

	(void)state;
	fill_volume("1", "a b");
	job = start_on_terminal("pmraid backup --rate 32M --to image v");
	finish(&job, 0);
	assert_has(out, "Backing up [");
}

static void lost_bytes_must_be_waived_and_are_listed(void **state)
{
	struct job application;

	(void)state;
	fill_volume("1", "a b");
	run(0, "pmraid fail --slot 1 v && rm v/b");
	application = start("exec poisoned-application v");
	await_success("test -e poisoned");
	refused(1, "--skip-lost", "pmraid backup --to image v");
	assert_no_image();
	run(1, "pmraid backup --skip-lost --json --to image v");
	assert_has(err, "image has zeros there");
	assert_int_equal(json_number("/lost/0/offset"), 0);
	assert_int_equal(json_number("/lost/0/len"), 4 * KIB);
	run(0, "cmp -n 4K image /dev/zero && cmp -i 4K -n 4092K image data && rm image");
	end_input(&application);
	run(1, "pmraid backup --skip-lost --to image v");
	assert_has(out, "Lost         4 KiB (4096 bytes) at offset 0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OFFLINE_AND_LIVE(an_image_restores_to_another_level),
		APPLICATION_TEST(a_volume_that_nobody_holds_is_changed_only_to_recover_it),
		OFFLINE_AND_LIVE(a_bad_target_is_refused),
		OFFLINE_AND_LIVE(a_signal_leaves_no_file_and_the_next_backup_works),
		APPLICATION_TEST(so_does_the_death_of_the_application),
		APPLICATION_TEST(a_terminal_gets_a_progress_bar),
		APPLICATION_TEST(lost_bytes_must_be_waived_and_are_listed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
