/* SPDX-License-Identifier: BSD-3-Clause */
/* Which copy a writable map shows, and who follows it, on the machine of volume/machine.h. */
#include <errno.h>
#include <string.h>

#include "../volume/machine.h"
#include "mapped.h"
#include "tamper.h"

/* Slot 0 is the nearer to nodes 0 and 1, and slot 1 to nodes 2 and 3. */
#define FAR_APART "03"

static void start(struct fixture *fix, enum pmraid_level level, const char *nodes)
{
	sigbus_use_library();
	assert_ok(machine_create(fix, level, PMRAID_PLACE_AS_GIVEN, nodes));
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
}

static struct view map_from(struct fixture *fix, unsigned node, size_t len, uint64_t offset)
{
	thread_cpus = CPUS_OF(node);
	return view_map(fix, len, offset, PMRAID_MAP_WRITE);
}

/* The slot whose file gets a plain store. */
static unsigned shown_slot(struct fixture *fix, struct view view, uint64_t offset)
{
	uint64_t has_it;

	view_store(fix, view, 8, offset);
	has_it = copies_of(fix, offset) & ~slots_behind(fix, 8, offset);
	assert_int_equal(__builtin_popcountll(has_it), 1);
	return first_slot(has_it);
}

static void the_primary_is_the_nearest_copy(void **state)
{
	static const unsigned nearest[CPU_NODES] = { 1, 1, 2, 0 };
	struct fixture *fix = *state;

	start(fix, PMRAID_LEVEL_1, "312");
	for (unsigned node = 0; node < CPU_NODES; node++) {
		struct view view = map_from(fix, node, MIB, 0);

		assert_int_equal(shown_slot(fix, view, 0), nearest[node]);
		assert_int_equal(primaries(fix), SLOT(nearest[node]));
		view_unmap(fix, view);
		assert_resynced(fix);
	}
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_int_equal(shown_slot(fix, map_from(fix, 3, MIB, 0), 0), 2);
}

static void each_pair_of_level_10_has_its_own(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start(fix, PMRAID_LEVEL_10, "0330");
	view = map_from(fix, 3, MAPPED_BYTES, 0);
	assert_int_equal(shown_slot(fix, view, 0), 1);
	assert_int_equal(shown_slot(fix, view, MACHINE_CHUNK_BYTES), 2);
	assert_int_equal(member_info(fix->vol, 1).primary_bytes, MAPPED_BYTES / 2);
	assert_int_equal(member_info(fix->vol, 2).primary_bytes, MAPPED_BYTES / 2);
}

static void overlapping_maps_share_a_primary(void **state)
{
	struct fixture *fix = *state;
	struct view first, second, wide;

	start(fix, PMRAID_LEVEL_1, FAR_APART);
	first = map_from(fix, 3, 100, HUGE_BYTES + 1000);
	assert_int_equal(volume_info(fix->vol).mapped_bytes, HUGE_BYTES);
	second = map_from(fix, 0, 100, 2 * HUGE_BYTES - 100);
	assert_int_equal(shown_slot(fix, second, second.offset), 1);
	wide = map_from(fix, 0, 3 * HUGE_BYTES, 0);
	assert_int_equal(shown_slot(fix, wide, HUGE_BYTES - 8), 0);
	assert_int_equal(shown_slot(fix, wide, first.offset), 1);
	assert_int_equal(shown_slot(fix, wide, 2 * HUGE_BYTES), 0);
	view_check(fix, first);
	assert_int_equal(member_info(fix->vol, 0).primary_bytes, 2 * HUGE_BYTES);
	assert_int_equal(member_info(fix->vol, 1).primary_bytes, HUGE_BYTES);
	model_check(fix, wide.len, 0);

	/* One call goes in both directions. */
	for (unsigned way = 0; way < WAYS; way++) {
		view_change(fix, wide, HUGE_BYTES + 200, HUGE_BYTES - 101, (enum way)way);
		assert_int_equal(slots_behind(fix, wide.len, 0), 0);
	}
	view_unmap(fix, wide);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, HUGE_BYTES);
	assert_int_equal(shown_slot(fix, first, first.offset), 1);
}

static void a_range_keeps_its_primary_until_it_is_resynced(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start(fix, PMRAID_LEVEL_1, FAR_APART);
	view_scatter(fix, map_from(fix, 3, MAPPED_BYTES, 0));
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	view = map_from(fix, 0, MAPPED_BYTES, 0);
	view_check(fix, view);
	assert_int_equal(shown_slot(fix, view, MAPPED_BYTES - 8), 1);
	view_unmap(fix, view);
	assert_resynced(fix);
	assert_int_equal(shown_slot(fix, map_from(fix, 0, MAPPED_BYTES, 0), 0), 0);
}

/* A slow resync leaves a record that ends inside a huge page. */
static void a_map_takes_over_a_resync_that_is_partly_done(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start(fix, PMRAID_LEVEL_1, FAR_APART);
	view_scatter(fix, map_from(fix, 3, 2 * MAPPED_BYTES, 0));
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	while (volume_info(fix->vol).resync_bytes > 5 * MIB)
		assert_refused(pmraid_wait(fix->vol, 0), ETIMEDOUT);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 5 * MIB);
	view = map_from(fix, 0, 2 * MAPPED_BYTES, 0);
	view_check(fix, view);
	assert_int_equal(shown_slot(fix, view, 0), 0);
	assert_int_equal(shown_slot(fix, view, HUGE_BYTES), 1);
	view_unmap(fix, view);
	assert_resynced(fix);
}

static void reads_and_read_only_maps_on_other_nodes_see_the_primary(void **state)
{
	struct fixture *fix = *state;
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct pmraid_read_iov whole = { 0, must_alloc(3 * HUGE_BYTES), 3 * HUGE_BYTES };
	struct view before, after;

	start(fix, PMRAID_LEVEL_1, FAR_APART);
	before = view_map(fix, whole.len, 0, 0);
	view_check(fix, before);
	view_scatter(fix, map_from(fix, 3, HUGE_BYTES, HUGE_BYTES));
	thread_cpus = CPUS_OF(0);
	after = view_map(fix, whole.len, 0, 0);
	view_check(fix, before);
	view_check(fix, after);
	model_check(fix, whole.len, 0);
	assert_ok(pmraid_readv(fix->vol, &whole, 1));
	model_compare(fix, whole.buf, whole.len, 0);
	free(whole.buf);
	assert_ok(pmraid_locate(fix->vol, HUGE_BYTES, &extent));
	assert_int_equal(extent.slot, 1);
	assert_int_equal(extent.len, HUGE_BYTES);

	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check(fix, 3 * HUGE_BYTES, 0);
	view_check(fix, view_map(fix, 3 * HUGE_BYTES, 0, 0));
}

/* The write leaves an intent for its row, which recovery would settle by the majority. */
static void recovery_believes_the_primary(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	start(fix, PMRAID_LEVEL_1, "003");
	view = map_from(fix, 3, MAPPED_BYTES, 0);
	model_write(fix, PAGE_BYTES, 0, 0);
	view_scatter(fix, view);
	close_as_if_killed(fix);
	thread_cpus = CPUS_OF(0);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	assert_true(volume_info(fix->vol).recovered_records);
	model_check(fix, MAPPED_BYTES, 0);
	assert_resynced(fix);
}

static void losing_the_first_slot_goes_unnoticed_from_afar(void **state)
{
	struct fixture *fix = *state;
	struct view near, far;

	start(fix, PMRAID_LEVEL_1, FAR_APART);
	near = map_from(fix, 0, HUGE_BYTES, 0);
	far = map_from(fix, 3, HUGE_BYTES, HUGE_BYTES);
	view_scatter(fix, far);
	assert_ok(pmraid_fail(fix->vol, 0));
	assert_revoked(fix, near);
	view_check(fix, far);
	view_change(fix, far, 100, far.offset, BY_PERSIST);
}

static void a_map_may_span_zones(void **state)
{
	struct fixture *fix = *state;
	struct view view;

	sigbus_use_library();
	assert_ok(machine_create(fix, PMRAID_LEVEL_1, PMRAID_PLACE_PER_NODE, "0033"));
	view = map_from(fix, 0, HUGE_BYTES, zone_info(fix->vol, 1).offset - 100 * KIB);
	assert_int_equal(primaries(fix), SLOT(0) | SLOT(2));
	for (unsigned way = 0; way < WAYS; way++)
		view_change(fix, view, 200 * KIB >> way, view.offset + 70 * KIB, (enum way)way);
	view_scatter(fix, view);
	view_unmap(fix, view);
	assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	assert_int_equal(volume_info(fix->vol).mapped_bytes, 0);
	assert_whole(fix);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_primary_is_the_nearest_copy),
		FIXTURE_TEST(each_pair_of_level_10_has_its_own),
		FIXTURE_TEST(overlapping_maps_share_a_primary),
		FIXTURE_TEST(a_range_keeps_its_primary_until_it_is_resynced),
		FIXTURE_TEST(a_map_takes_over_a_resync_that_is_partly_done),
		FIXTURE_TEST(reads_and_read_only_maps_on_other_nodes_see_the_primary),
		FIXTURE_TEST(recovery_believes_the_primary),
		FIXTURE_TEST(losing_the_first_slot_goes_unnoticed_from_afar),
		FIXTURE_TEST(a_map_may_span_zones),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
