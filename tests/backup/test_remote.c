/* SPDX-License-Identifier: BSD-3-Clause */
/* Backups of mirrors with remote copies. */
#include "rig.h"
#include "writers.h"

static void writers_are_caught_at_one_instant(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, 0);
	assert_one_instant(&(struct attempt){ .fix = rig->fix, .as_tool = true });
}

static void so_they_are_with_only_the_remote_copy(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, PLAIN, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 0));
	assert_one_instant(&(struct attempt){ .fix = rig->fix });
}

/* The rest of the first pass reads this without an error. */
static bool overwrite_first_export(struct attempt *attempt)
{
	struct rig *rig = attempt->arg;
	void *zeros = must_alloc(MEMBER_BYTES);

	file_write(rig_file(rig, 1), zeros, MEMBER_BYTES, 0);
	free(zeros);
	return false;
}

static void what_an_overwritten_export_gave_is_read_again(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = rig->fix;
	struct attempt attempt = { .fix = fix, .midway = overwrite_first_export, .arg = rig };

	rig_plan(rig, PMRAID_LEVEL_1, "LRR");
	rig_serve(rig, PLAIN);
	assert_ok(rig_try_create(rig, 0));
	model_write(fix, MIB, fix->size / 2, 0);
	assert_ok(
		rig_try_open(rig, SLOT(1) | SLOT(2), PMRAID_OPEN_DEGRADED | PMRAID_OPEN_READONLY));
	assert_ok(try_backup(&attempt));
	assert_image_is_model(&attempt);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(writers_are_caught_at_one_instant),
		SLOW(RIG_TEST(so_they_are_with_only_the_remote_copy)),
		RIG_TEST(what_an_overwritten_export_gave_is_read_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
