/* SPDX-License-Identifier: BSD-3-Clause */
/* What earlier versions recorded beside the data is still understood. stories.c made the volumes.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "archive.h"
#include "injury.h"
#include "stories.h"
#include "tamper.h"

static struct fixture *unpack(void **state, const char *name)
{
	struct fixture *fix = *state;

	archive_unpack(name, fix->dir.text);
	return fix;
}

static int open_directory(struct fixture *fix, uint64_t flags)
{
	fixture_close(fix);
	return open_members(&fix->vol, (const char *[]){ fix->dir.text }, 1, flags);
}

static void assert_both_ends(struct fixture *fix)
{
	static uint8_t got[STORY_BYTES], wanted[STORY_BYTES];
	const uint64_t starts[] = { 0, pmraid_size(fix->vol) - STORY_BYTES };

	for (unsigned i = 0; i < COUNT_OF(starts); i++) {
		sample_fill(wanted, (struct span){ starts[i], STORY_BYTES }, FIRST);
		assert_ok(pmraid_read(fix->vol, got, STORY_BYTES, starts[i]));
		assert_memory_equal(got, wanted, STORY_BYTES);
	}
}

static void assert_sound(struct fixture *fix)
{
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_HEALTHY);
	assert_both_ends(fix);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
}

static void wiped_members_are_rescued(void **state)
{
	struct fixture *fix = unpack(state, "v1-rescue-copy");
	struct pmraid_rescue_info info = { .sz = sizeof(info) };
	struct pmraid_rescue *plan;

	for (unsigned slot = 0; slot < 3; slot++)
		write_zeros(sample_member(fix->dir.text, slot).text, MIB, 0);
	assert_ok(pmraid_rescue_plan(&plan, (const char *[]){ fix->dir.text }, 1, NULL));
	assert_ok(pmraid_rescue_get_info(plan, &info));
	assert_true(info.needed && !info.unknown_slots && !info.lost_bytes);
	assert_ok(pmraid_rescue_apply(plan));
	pmraid_rescue_free(plan);
	assert_ok(open_directory(fix, 0));
	assert_sound(fix);
}

static void a_mismatch_is_remembered(void **state)
{
	struct fixture *fix = unpack(state, "v1-findings");
	struct pmraid_info info;

	assert_ok(open_directory(fix, PMRAID_OPEN_NO_THREAD));
	info = volume_info(fix->vol);
	assert_true(info.scrubbed >= info.created && info.scrubbed < info.created + 3600);
	assert_int_equal(info.scrub_mismatched_bytes, SPOILT_BYTES);
	assert_int_equal(info.unrepaired_bytes, SPOILT_BYTES);
	assert_int_equal(info.resync_bytes, 2 * MIB);
	assert_int_equal(member_info(fix->vol, 1).wrong_bytes, 0);
	assert_int_equal(member_info(fix->vol, 2).wrong_bytes, SPOILT_BYTES);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).repaired_bytes, SPOILT_BYTES);
	assert_sound(fix);
}

static void a_lost_range_stays_lost(void **state)
{
	struct fixture *fix = unpack(state, "v1-lost-range");
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	char byte;

	assert_ok(open_directory(fix, 0));
	assert_int_not_equal(volume_info(fix->vol).scrubbed, 0);
	assert_int_equal(member_info(fix->vol, 0).checksum_errors, 1);
	assert_int_equal(member_info(fix->vol, 1).checksum_errors, 2);
	assert_ok(pmraid_next_lost(fix->vol, 0, &lost));
	assert_true(lost.offset == LOST_AT && lost.len == SPOILT_BYTES);
	assert_refused(pmraid_read(fix->vol, &byte, 1, LOST_AT), EIO);
	assert_ok(pmraid_zero(fix->vol, SPOILT_BYTES, LOST_AT, 0));
	fix->corrupted = true;
	assert_sound(fix);
}

/* The sample has the checksums of the volume's two ends alone. */
static void a_moved_table_is_found(void **state)
{
	struct fixture *fix = unpack(state, "v1-moved-table");
	char byte;

	assert_ok(open_directory(fix, PMRAID_OPEN_READONLY));
	assert_both_ends(fix);
	for (unsigned slot = 0; slot < 3; slot++)
		assert_int_equal(member_info(fix->vol, slot).checksum_errors, 0);
	/* So the table is really read: where it was zeroed, that is noticed. */
	fix->corrupted = true;
	assert_refused(pmraid_read(fix->vol, &byte, 1, pmraid_size(fix->vol) / 2), EIO);
}

static void the_heartbeat_tells_a_copy_from_its_member(void **state)
{
	struct fixture *fix = unpack(state, "v1-heartbeat");
	const struct path copy = path_join(fix->dir.text, "copy");
	const struct path other = sample_member(fix->dir.text, 1);

	assert_refused(open_members(&fix->vol, (const char *[]){ copy.text, other.text }, 2, 0),
		       ENXIO);
	assert_message_has("old copy");
	assert_sys(unlink(copy.text));
	assert_ok(open_directory(fix, 0));
	assert_ok(pmraid_readd(fix->vol, sample_member(fix->dir.text, 2).text, 0));
	assert_ok(pmraid_wait(fix->vol, -1));
	assert_in_range(progress_of(fix->vol).copied_bytes, 1, MIB);
	assert_sound(fix);
}

static void a_rebuild_resumes(void **state)
{
	struct fixture *fix = unpack(state, "v1-rebuilding");
	struct pmraid_member_info member;

	assert_ok(open_directory(fix, PMRAID_OPEN_NO_THREAD));
	member = member_info(fix->vol, 1);
	assert_in_range(member.rebuilt_bytes, 1, member.data_bytes - 1);
	assert_int_equal(volume_info(fix->vol).spare_count, 1);
	assert_sound(fix);
	assert_string_equal(member_info(fix->vol, 1).path, path_join(fix->dir.text, "joiner").text);
}

static void a_changed_shape_is_kept(void **state)
{
	static const char *const slots[] = { "member1", "attached", "member2", "member3" };
	struct fixture *fix = unpack(state, "v1-reshaped");

	assert_ok(open_directory(fix, 0));
	assert_string_equal(volume_info(fix->vol).name, "renamed");
	assert_int_equal(volume_info(fix->vol).member_count, COUNT_OF(slots));
	for (unsigned slot = 0; slot < COUNT_OF(slots); slot++)
		assert_string_equal(member_info(fix->vol, slot).path,
				    path_join(fix->dir.text, slots[slot]).text);
	assert_int_equal(zone_info(fix->vol, 0).size_bytes, 24 * MIB);
	assert_int_equal(zone_info(fix->vol, 1).size_bytes, 32 * MIB);
	assert_sound(fix);
}

static void an_empty_slot_is_filled(void **state)
{
	struct fixture *fix = unpack(state, "v1-empty-slot");

	assert_ok(open_directory(fix, 0));
	assert_int_equal(member_info(fix->vol, 1).state, PMRAID_MEMBER_FAILED);
	assert_both_ends(fix);
	assert_ok(pmraid_replace(fix->vol, 1, sample_member(fix->dir.text, 1).text, 0));
	assert_sound(fix);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(wiped_members_are_rescued),
		FIXTURE_TEST(a_mismatch_is_remembered),
		FIXTURE_TEST(a_lost_range_stays_lost),
		FIXTURE_TEST(a_moved_table_is_found),
		FIXTURE_TEST(the_heartbeat_tells_a_copy_from_its_member),
		FIXTURE_TEST(a_rebuild_resumes),
		FIXTURE_TEST(a_changed_shape_is_kept),
		FIXTURE_TEST(an_empty_slot_is_filled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
