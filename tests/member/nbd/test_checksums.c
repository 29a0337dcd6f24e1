/* SPDX-License-Identifier: BSD-3-Clause */
/* Checksums on a mirror that has a remote copy. */
#include <errno.h>

#include "corrupt.h"
#include "reads.h"
#include "rig.h"

#define NEAR 0
#define FAR 1

static struct fixture *start(struct rig *rig, const char *options)
{
	rig->fix->shape.checksums = true;
	rig_start_mirror(rig, options, PMRAID_CREATE_CHECKSUMS);
	rig->fix->paths[FAR] = rig->far->file; /* for corrupt() and table_of() */
	model_write(rig->fix, FILLED_BYTES, 0, 0);
	return rig->fix;
}

static void check_tables(struct fixture *fix)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		struct table table = table_of(fix, slot);

		table_check(&table, table.data_bytes, 0);
	}
}

static void io_keeps_the_far_table_right(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = start(rig, rig->variant);

	model_run(fix, test_rounds(80));
	check_tables(fix);
	assert_ok(rig_try_open(rig, SLOT(FAR), PMRAID_OPEN_DEGRADED));
	model_run(fix, test_rounds(20));
	reads_check_random(fix, FILLED_BYTES);
	assert_ok(pmraid_readd(fix->vol, fix->members[NEAR], 0));
	await_health(rig);
	check_tables(fix);
	assert_errors(fix, 0, 0);
	assert_mirrored(rig);
}

static void each_copy_is_mended_from_the_other(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = start(rig, PLAIN);
	struct sector_copy right[2][CORRUPTIONS];

	for (enum corruption kind = 0; kind < CORRUPTIONS; kind++) {
		for (unsigned slot = NEAR; slot <= FAR; slot++) {
			struct site site =
				site_of(fix, slot * FILLED_BYTES / 2 + 2 * PAGE_BYTES * kind);

			right[slot][kind] = corrupt(fix, slot, &site, kind);
		}
	}
	model_check(fix, FILLED_BYTES, 0);
	assert_errors(fix, SLOT(NEAR), CORRUPTIONS);
	/* No read uses the far copy, so it takes a scrub. */
	assert_int_equal(rig_scrub(rig, PMRAID_SCRUB_REPAIR).wrong_slots, SLOT(FAR));
	assert_errors(fix, SLOT(NEAR) | SLOT(FAR), CORRUPTIONS);
	for (unsigned i = 0; i < 2 * CORRUPTIONS; i++)
		assert_sector_is(&right[i % 2][i / 2]);
}

static void a_lone_far_copy_is_verified(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = start(rig, PLAIN);
	struct site site = random_site(fix);
	uint8_t bytes[2];
	const struct pmraid_read_iov batch[] = { { FILLED_BYTES, bytes, 1 },
						 { site.offset, bytes + 1, 1 } };

	corrupt(fix, FAR, &site, FLIPPED_BIT);
	assert_ok(pmraid_fail(fix->vol, NEAR));
	assert_refused(pmraid_readv(fix->vol, batch, COUNT_OF(batch)), EIO);
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), site.len);
	assert_ok(pmraid_readd(fix->vol, fix->members[NEAR], 0));
	await_health(rig);
	assert_int_equal(rig_scrub(rig, PMRAID_SCRUB_REPAIR).wrong_slots, SLOT(FAR));
	assert_mirrored(rig);
}

static void a_server_that_returns_rescues_a_bad_sector(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = start(rig, PLAIN);
	struct site site = random_site(fix);

	server_kill(rig->far);
	model_write(fix, 5000, 4 * MIB + 1, 0);
	corrupt(fix, NEAR, &site, ZEROED);
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), site.len);
	server_start(rig->far, PLAIN);
	await_health(rig);
	model_check(fix, FILLED_BYTES, 0);
	assert_mirrored(rig);
	check_tables(fix);
}

static void a_read_error_of_the_only_good_copy_gives_nothing_up(void **state)
{
	struct rig *rig = *state;
	struct fixture *fix = start(rig, FAILING("pread", "EIO"));
	struct site site = random_site(fix);

	corrupt(fix, NEAR, &site, FLIPPED_BIT);
	server_set_trigger(rig->far, "broken", true);
	assert_refused(pmraid_read(fix->vol, &site.group, 1, site.offset), EIO);
	assert_message_has("server");
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
	server_set_trigger(rig->far, "broken", false);
	await_health(rig);
	model_check(fix, FILLED_BYTES, 0);
	assert_mirrored(rig);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_VARIANT(io_keeps_the_far_table_right, "plain", PLAIN),
		SLOW(RIG_VARIANT(io_keeps_the_far_table_right, "blocks of 64K",
				 BLOCKS("64K", "64K"))),
		RIG_TEST(each_copy_is_mended_from_the_other),
		RIG_TEST(a_lone_far_copy_is_verified),
		SLOW(RIG_TEST(a_server_that_returns_rescues_a_bad_sector)),
		RIG_TEST(a_read_error_of_the_only_good_copy_gives_nothing_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
