/* SPDX-License-Identifier: BSD-3-Clause */
/* A server that answers with errors, for as long as the file "broken" exists. */
#include <errno.h>

#include "rig.h"

struct write_error {
	const char *options, *cause;
};

static void a_write_error_fails_the_member(void **state)
{
	struct rig *rig = *state;
	const struct write_error *error = rig->variant;

	rig_start_mirror(rig, error->options, 0);
	model_write(rig->fix, MIB, 0, 0);
	server_set_trigger(rig->far, "broken", true);
	model_write(rig->fix, 100, 3 * REGION_BYTES + 1, 0);
	await_failure(rig, 1, error->cause);
	model_write(rig->fix, 100, 5 * REGION_BYTES, PMRAID_WRITE_ATOMIC);
	server_set_trigger(rig->far, "broken", false);
	assert_int_equal(await_health(rig), 2 * REGION_BYTES);
	assert_mirrored(rig);
}

static void a_write_error_on_the_last_copy_is_reported(void **state)
{
	struct rig *rig = *state;

	rig_start_mirror(rig, FAILING("pwrite", "EIO"), 0);
	model_write(rig->fix, MIB, 0, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 0));
	server_set_trigger(rig->far, "broken", true);
	assert_refused(pmraid_write(rig->fix->vol, "refused", 7, 0, 0), EIO);
	(void)pmraid_close(rig->fix->vol);
	rig->fix->vol = NULL;
	server_set_trigger(rig->far, "broken", false);
	assert_ok(rig_try_open(rig, SLOT(1), PMRAID_OPEN_DEGRADED));
	model_check(rig->fix, MIB, 0);
}

static void a_read_error_is_served_by_another_copy(void **state)
{
	struct rig *rig = *state;
	struct pmraid_extent extent = { .sz = sizeof(extent) };

	rig_plan(rig, PMRAID_LEVEL_1, "RR");
	rig_serve(rig, FAILING("pread", "EIO"));
	assert_ok(rig_try_create(rig, 0));
	model_write(rig->fix, MIB, 0, 0);
	assert_ok(pmraid_locate(rig->fix->vol, 0, &extent));
	server_set_trigger(&rig->servers[extent.slot], "broken", true);
	model_check(rig->fix, 10000, 5);
	/* Writing the block again has not made it readable. */
	await_failure(rig, extent.slot, "could not be read");
	server_set_trigger(&rig->servers[extent.slot], "broken", false);
	await_health(rig);
	assert_int_equal(volume_info(rig->fix->vol).lost_bytes, 0);
	assert_mirrored(rig);
}

static void a_read_error_on_the_last_copy_loses_nothing(void **state)
{
	struct rig *rig = *state;
	char bytes[100];

	rig_start_mirror(rig, FAILING("pread", "EIO"), 0);
	model_write(rig->fix, MIB, 0, 0);
	assert_ok(pmraid_fail(rig->fix->vol, 0));
	assert_ok(rig_try_open(rig, SLOT(1), *(const uint64_t *)rig->variant));
	server_set_trigger(rig->far, "broken", true);
	assert_refused(pmraid_read(rig->fix->vol, bytes, sizeof(bytes), 5000), EIO);
	assert_message_has("server");
	server_set_trigger(rig->far, "broken", false);
	assert_int_equal(volume_info(rig->fix->vol).lost_bytes, 0);
	model_check(rig->fix, MIB, 0);
}

#define WRITE_ERROR(name, options, cause)                                                          \
	RIG_VARIANT(a_write_error_fails_the_member, name, (&(struct write_error){ options, cause }))

int main(void)
{
	const struct CMUnitTest tests[] = {
		WRITE_ERROR("EIO", FAILING("pwrite", "EIO"), "could not be written"),
		WRITE_ERROR("ENOSPC", FAILING("pwrite", "ENOSPC"), "out of space"),
		WRITE_ERROR("reading the rest of a block",
			    BLOCKS("4K", "64K") FAILING("pread", "EIO"), "could not be read"),
		RIG_TEST(a_write_error_on_the_last_copy_is_reported),
		RIG_TEST(a_read_error_is_served_by_another_copy),
		RIG_VARIANT(a_read_error_on_the_last_copy_loses_nothing, "writing",
			    &(uint64_t){ PMRAID_OPEN_NO_THREAD }),
		RIG_VARIANT(a_read_error_on_the_last_copy_loses_nothing, "read-only",
			    &(uint64_t){ PMRAID_OPEN_READONLY }),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
