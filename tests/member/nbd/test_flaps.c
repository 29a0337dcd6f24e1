/* SPDX-License-Identifier: BSD-3-Clause */
/* However often a server comes and goes, the process holds no more than it did the first time. */
#include <dirent.h>

#include "process.h"
#include "rig.h"

struct holdings {
	unsigned descriptors, threads;
};

static unsigned count_threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	unsigned count = 0;

	if (!tasks)
		fail_test("/proc/self/task cannot be read");
	for (const struct dirent *entry = readdir(tasks); entry; entry = readdir(tasks))
		count += entry->d_name[0] != '.';
	closedir(tasks);
	return count;
}

static struct holdings take_stock(void)
{
	return (struct holdings){ count_descriptors(), count_threads() };
}

static bool holds_no_more_than(struct holdings before)
{
	struct holdings now = take_stock();

	return now.descriptors <= before.descriptors && now.threads <= before.threads;
}

/* A scrub finds that the server is gone. An unanswered write would delay its return. */
static void flap(struct rig *rig)
{
	server_kill(rig->far);
	rig_scrub(rig, 0);
	await_failure(rig, 1, "lost its connection");
	model_write(rig->fix, 4 * KIB, rng_below(&rig->fix->rng, SPAN_BYTES), 0);
	server_start(rig->far, PLAIN);
	assert_in_range(await_health(rig), REGION_BYTES, 2 * REGION_BYTES);
}

static void fail_and_readd(struct rig *rig)
{
	assert_ok(pmraid_fail(rig->fix->vol, 1));
	model_write(rig->fix, 4 * KIB, 0, 0);
	assert_ok(pmraid_readd(rig->fix->vol, rig->far->uri.text, 0));
	assert_int_equal(await_health(rig), REGION_BYTES);
}

struct cycle {
	void (*run)(struct rig *rig);
	uint64_t flags;
};

static void nothing_piles_up(void **state)
{
	struct rig *rig = *state;
	const struct cycle *cycle = rig->variant;
	struct holdings before;

	rig_start_mirror(rig, PLAIN, cycle->flags);
	model_write(rig->fix, MIB, 0, 0);
	before = take_stock();
	for (unsigned round = 0; round < (test_is_long() ? 300 : 4); round++)
		cycle->run(rig);
	wait_until(holds_no_more_than(before));
	assert_mirrored(rig);
}

/* Nothing tries to bring this member back, yet its connection must not be kept for ever. */
static void a_dismissed_link_is_closed_once_its_server_answers(void **state)
{
	struct rig *rig = *state;
	struct holdings without;

	rig_start_mirror(rig, PLAIN, 0);
	assert_ok(rig_try_open(rig, SLOT(0), PMRAID_OPEN_DEGRADED));
	without = take_stock();
	rig_reopen_impatient(rig, 0);
	model_write(rig->fix, 4 * KIB, 0, 0);
	server_freeze(rig->far);
	model_write(rig->fix, 4 * KIB, 0, 0);
	await_failure(rig, 1, "timeout");
	assert_ok(pmraid_fail(rig->fix->vol, 1));
	assert_false(holds_no_more_than(without));
	server_thaw(rig->far);
	wait_until(holds_no_more_than(without));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(nothing_piles_up, "restarts", (&(struct cycle){ flap, 0 })),
		SLOW(RIG_VARIANT(nothing_piles_up, "restarts without a thread",
				 (&(struct cycle){ flap, PMRAID_OPEN_NO_THREAD }))),
		RIG_VARIANT(nothing_piles_up, "re-adds", (&(struct cycle){ fail_and_readd, 0 })),
		SLOW(RIG_TEST(a_dismissed_link_is_closed_once_its_server_answers)),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
