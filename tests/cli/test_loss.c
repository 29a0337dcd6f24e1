/* SPDX-License-Identifier: BSD-3-Clause */
/* Lost data is never called healthy: each command says how much is lost, and what to do. */
#include <signal.h>

#include "application.h"

#define LOSS "4 KiB (4096 bytes) of data is lost"

/* A mirror whose only working copy has a bad block that nobody has met yet. */
static struct job hold_poisoned(void)
{
	struct job job;

	fill_volume("1", "a b");
	run(0, "pmraid fail --slot 1 v && rm v/b");
	job = start("exec poisoned-application v");
	await_success("test -e poisoned");
	return job;
}

static void assert_told(void)
{
	assert_has(err, LOSS);
	assert_has(err, "backup");
	assert_int_equal(count_of(err, "\n"), 1 + count_of(err, "volatile memory"));
	assert_int_equal(count_of(out, "healthy"), 0);
}

static void assert_told_both_ways(int status, const char *command)
{
	run(status, "pmraid %s v", command);
	assert_told();
	assert_has(out, "Lost         4 KiB (4096 bytes) at offset 0\n");
	assert_has(out, "State        degraded, with data lost");
	run(status, "pmraid %s --json v", command);
	assert_told();
	assert_int_equal(json_number("/lost_bytes"), 4 * KIB);
	assert_int_equal(json_number("/lost/0/len"), 4 * KIB);
	assert_has(json_text("/remedy"), "backup");
}

static void assert_all_tell(void)
{
	assert_told_both_ways(1, "detail");
	assert_told_both_ways(1, "scrub");
	assert_told_both_ways(1, "re-add");
	assert_told_both_ways(0, "spare");
	run(0, "pmraid list v");
	assert_told();
	run(0, "pmraid list --json v");
	assert_int_equal(json_number("/0/lost_bytes"), 4 * KIB);
	assert_string_equal(json_text("/0/state"), "degraded");
}

static void a_loss_in_a_rebuild_is_told_until_it_is_written(void **state)
{
	struct job application = hold_poisoned();
	struct job monitor;

	(void)state;
	run(1, "pmraid replace --slot 1 --with v/c v");
	assert_has(out, "Replaced     slot 1");
	assert_told();
	assert_all_tell();
	end_input(&application);
	assert_all_tell();
	assert_told_both_ways(0, "recover");
	run(0, "pmraid read --offset 4K --length 1 v > /dev/null");
	assert_told();
	run(0, "echo | pmraid write --offset 8M v");
	assert_told();
	run(1, "pmraid write v data");
	assert_has(err, "put < before it");

	monitor = start("exec pmraid monitor v > log");
	await_success("grep -q 'volume-degraded: .*" LOSS "' log");
	run(0, "grep -q 'data-lost: " LOSS ".*backup' log && ! grep -q member- log");
	/* The monitor takes no lock, so this cannot find the volume busy. */
	run(0, "pmraid write v < data");
	assert_string_equal(err, "");
	await_success("grep -q volume-healthy log");
	assert_return_code(kill(monitor.pid, SIGTERM), 0);
	finish(&monitor, 0);
	run(0, "pmraid detail --json v");
	assert_null(json_at("/remedy"));
	assert_data_on("v/c");
}

static void a_spare_that_meets_a_loss_is_no_success(void **state)
{
	struct job application = hold_poisoned();
	struct job monitor = start("exec pmraid monitor --json v > log 2> notes");

	(void)state;
	await_success("grep -q attached notes");
	run(1, "pmraid spare --add v/s --rate 1G v");
	assert_told();
	await_success("grep -q rebuild-finished log");
	assert_return_code(kill(monitor.pid, SIGTERM), 0);
	finish(&monitor, 0);
	run(0, "! grep -q healthy log && grep -m 1 data-lost log");
	assert_int_equal(json_number("/len"), 4 * KIB);
	end_input(&application);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		APPLICATION_TEST(a_loss_in_a_rebuild_is_told_until_it_is_written),
		APPLICATION_TEST(a_spare_that_meets_a_loss_is_no_success),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
