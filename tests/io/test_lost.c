/* SPDX-License-Identifier: BSD-3-Clause */
/* Bytes with no copy left: only they give -EIO, and they never come back as a guess. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "injury.h"
#include "process.h"

#define TARGET (4 * TEST_CHUNK_BYTES + PAGE_BYTES)

struct run {
	uint64_t offset, len;
};

static const struct shape redundant[] = { REDUNDANT_SHAPES, CHECKED(1, 2, 0), CHECKED(5, 4, 0) };
static const struct shape every[] = { REDUNDANT_SHAPES, PLAIN_SHAPES, CHECKED(1, 2, 0),
				      CHECKED(5, 4, 0) };
static const struct shape mappable[] = { UNSTRIPED(1, 2), STRIPED(10, 4), PLAIN_SHAPES };
static const struct shape parity[] = { STRIPED(4, 3), STRIPED(5, 3), STRIPED(6, 4) };

static const struct run target = { TARGET, PAGE_BYTES };

static void poison_every_copy(struct fixture *fix, uint64_t offset)
{
	struct place place = place_of(fix, offset);

	poison_slots(fix, place.guards | SLOT(place.slot), place.at);
}

static void assert_unreadable(struct fixture *fix, size_t len, uint64_t offset)
{
	uint8_t buf[PAGE_BYTES];

	assert_refused(pmraid_read(fix->vol, buf, len, offset), EIO);
}

static void lose_page(struct fixture *fix, uint64_t offset)
{
	poison_every_copy(fix, offset);
	assert_unreadable(fix, PAGE_BYTES, offset);
}

/* Exactly these runs, in order, are listed and unreadable; the bytes around them are right. */
static void assert_lost(struct fixture *fix, const struct run *runs, size_t count)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	uint64_t total = 0;
	uint64_t from = 0;

	for (const struct run *run = runs; run < runs + count; run++) {
		assert_ok(pmraid_next_lost(fix->vol, from, &extent));
		assert_int_equal(extent.offset, run->offset);
		assert_int_equal(extent.len, run->len);
		model_check(fix, run->offset - from, from);
		from = run->offset + run->len;
		assert_unreadable(fix, 2, run->offset - 1);
		assert_unreadable(fix, 1, from - 1);
		total += run->len;
	}
	model_check(fix, FILLED_BYTES - from, from);
	assert_int_equal(pmraid_next_lost(fix->vol, from, &extent), -ENOENT);
	assert_int_equal(volume_info(fix->vol).lost_bytes, total);
}

static void lost_ranges_are_exact_listed_kept_and_healed(void **state)
{
	const struct run runs[] = { target, { 300 * KIB, PAGE_BYTES } };
	struct fixture *fix = *state;
	const struct tally *events;

	start_volume(fix, 0);
	lose_page(fix, runs[1].offset);
	lose_page(fix, TARGET);
	events = take_events(fix->vol);
	assert_int_equal(events->count[PMRAID_EVENT_DATA_LOST], 2);
	assert_int_equal(events->last[PMRAID_EVENT_DATA_LOST].offset, TARGET);
	assert_int_equal(events->last[PMRAID_EVENT_DATA_LOST].len, PAGE_BYTES);
	assert_int_equal(events->count[PMRAID_EVENT_MEMBER_FAILED], 0);
	assert_lost(fix, runs, 2);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_lost(fix, runs, 2);
	fixture_open(fix, 0);
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).mismatched_bytes, 0);
	assert_lost(fix, runs, 2);

	model_write(fix, PAGE_BYTES, runs[1].offset, 0);
	assert_lost(fix, runs, 1);
	model_write(fix, 3 * PAGE_BYTES, TARGET - PAGE_BYTES, PMRAID_WRITE_ATOMIC);
	assert_lost(fix, runs, 0);
	fixture_open(fix, 0);
	assert_whole(fix);
}

static void a_lost_range_heals_only_where_it_is_rewritten(void **state)
{
	const struct run ends[] = { { TARGET, 1001 }, { TARGET + 1064, PAGE_BYTES - 1064 } };
	struct fixture *fix = *state;

	start_volume(fix, 0);
	/* The write is the first to meet the poison. */
	poison_every_copy(fix, TARGET);
	model_write(fix, 63, TARGET + 1001, 0);
	assert_lost(fix, ends, 2);
	fixture_open(fix, 0);
	assert_lost(fix, ends, 2);
	memset(fix->model + TARGET - 7, 0, 1008);
	assert_ok(pmraid_zero(fix->vol, 1008, TARGET - 7, 0));
	assert_lost(fix, ends + 1, 1);
	model_write(fix, ends[1].len, ends[1].offset, PMRAID_WRITE_FRESH);
	assert_whole(fix);
}

static void overwriting_a_poisoned_page_loses_nothing(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	poison_every_copy(fix, TARGET);
	model_write(fix, PAGE_BYTES, TARGET, 0);
	assert_whole(fix);
}

static int lose_one_heal_another_and_die(void *arg)
{
	struct fixture *fix = arg;

	fixture_open(fix, 0);
	lose_page(fix, TARGET);
	assert_ok(pmraid_write(fix->vol, fix->model, PAGE_BYTES, 0, 0));
	return raise(SIGKILL);
}

static void loss_and_healing_survive_a_crash(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	lose_page(fix, 0);
	fixture_close(fix);
	assert_int_equal(child_run(lose_one_heal_another_and_die, fix), -SIGKILL);
	fixture_open(fix, 0);
	assert_lost(fix, &target, 1);
}

static void a_lost_range_outlives_the_member_it_was_on(void **state)
{
	struct fixture *fix = *state;
	unsigned slot;

	start_volume(fix, 0);
	slot = place_of(fix, TARGET).slot;
	/* The rebuild is the first to meet the poison. */
	poison_every_copy(fix, TARGET);
	replace_member(fix, slot);
	assert_lost(fix, &target, 1);
	assert_true(member_info(fix->vol, slot).bad_bytes <= 0);
	if (volume_info(fix->vol).tolerates) {
		assert_ok(pmraid_fail(fix->vol, slot));
		assert_lost(fix, &target, 1);
		replace_member(fix, slot);
	}
	fixture_open(fix, 0);
	assert_lost(fix, &target, 1);
	model_write(fix, PAGE_BYTES, TARGET, 0);
	assert_whole(fix);
}

static void poison_on_the_last_copy_costs_a_rebuild_one_page(void **state)
{
	struct fixture *fix = *state;
	struct place place;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	assert_ok(pmraid_fail(fix->vol, place.slot));
	poison_slots(fix, place.guards, place.at);
	replace_member(fix, place.slot);
	assert_lost(fix, &target, 1);
	model_write(fix, PAGE_BYTES, TARGET, 0);
	assert_whole(fix);
}

static void poison_in_a_row_without_parity_loses_the_absent_page_too(void **state)
{
	const struct run runs[] = { target, { TARGET + TEST_CHUNK_BYTES, PAGE_BYTES } };
	struct fixture *fix = *state;
	struct place place;
	uint64_t failed;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	failed = (place.guards & (place.guards - 1)) | SLOT(place_of(fix, runs[1].offset).slot);
	for_each_bit (slot, failed)
		assert_ok(pmraid_fail(fix->vol, slot));
	poison_file(fix->members[place.slot], place.at);
	assert_unreadable(fix, 1, TARGET);
	assert_lost(fix, runs, 2);
	model_write(fix, PAGE_BYTES, runs[1].offset, 0);
	assert_lost(fix, runs, 1);
	for_each_bit (slot, failed) {
		assert_ok(pmraid_readd(fix->vol, fix->members[slot], 0));
		assert_ok(pmraid_wait(fix->vol, WAIT_MS));
	}
	assert_lost(fix, runs, 1);
	model_write(fix, PAGE_BYTES, TARGET, 0);
	assert_whole(fix);
}

static void a_scrub_lists_what_is_lost(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	poison_every_copy(fix, TARGET);
	run_scrub(fix, 0);
	assert_lost(fix, &target, 1);
}

static void assert_only_target_faults(struct fixture *fix, const uint8_t *map)
{
	const uint64_t after = TARGET + PAGE_BYTES;

	assert_true(load_faults(map + TARGET));
	assert_true(load_faults(map + after - 1));
	assert_false(load_faults(map + TARGET - 1));
	assert_false(load_faults(map + after));
	model_compare(fix, map, TARGET, 0);
	model_compare(fix, map + after, FILLED_BYTES - after, after);
}

static void a_map_faults_on_lost_bytes_rather_than_show_zeros(void **state)
{
	struct fixture *fix = *state;
	void *early;
	void *late;

	start_volume(fix, 0);
	assert_ok(pmraid_map(fix->vol, &early, FILLED_BYTES, 0, 0));
	lose_page(fix, TARGET);
	assert_only_target_faults(fix, early);
	replace_member(fix, place_of(fix, TARGET).slot);
	assert_only_target_faults(fix, early);

	fixture_open(fix, 0);
	assert_ok(pmraid_map(fix->vol, &late, FILLED_BYTES, 0, 0));
	assert_only_target_faults(fix, late);
	model_write(fix, PAGE_BYTES / 2, TARGET, 0);
	assert_true(load_faults((uint8_t *)late + TARGET + PAGE_BYTES / 2));
	model_write(fix, PAGE_BYTES / 2, TARGET + PAGE_BYTES / 2, 0);
	assert_false(load_faults((uint8_t *)late + TARGET));
	model_compare(fix, late, FILLED_BYTES, 0);
}

/* Return: how many of the pages can be read. Each of those must be right. */
static unsigned salvage_pages(struct fixture *fix, uint64_t start)
{
	uint8_t page[PAGE_BYTES];
	unsigned saved = 0;

	for (uint64_t offset = start; offset < start + FILLED_BYTES; offset += PAGE_BYTES) {
		int result = pmraid_read(fix->vol, page, PAGE_BYTES, offset);

		if (result == -EIO)
			continue;
		assert_ok(result);
		model_compare(fix, page, PAGE_BYTES, offset);
		saved++;
	}
	return saved;
}

static void salvage_reads_all_that_the_survivors_hold(void **state)
{
	const uint64_t flags = PMRAID_OPEN_READONLY | PMRAID_OPEN_SALVAGE;
	struct fixture *fix = *state;
	unsigned surviving = 0;
	struct place place;
	uint64_t digest;
	uint64_t tail;

	start_volume(fix, 0);
	tail = fix->size - FILLED_BYTES;
	place = place_of(fix, TARGET);
	fix->away = place.guards | SLOT(place.slot);
	for (uint64_t into = 0; into < 2 * FILLED_BYTES; into += PAGE_BYTES) {
		struct pmraid_extent extent = { .sz = sizeof(extent) };
		uint64_t offset = into < FILLED_BYTES ? into : tail + into - FILLED_BYTES;

		assert_ok(pmraid_locate(fix->vol, offset, &extent));
		surviving += !(fix->away & SLOT(extent.slot));
	}
	assert_in_range(surviving, 1, 2 * FILLED_BYTES / PAGE_BYTES - 1);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED), EIO);
	digest = scratch_digest(fix->dir.text);
	assert_refused(fixture_try_open(fix, PMRAID_OPEN_SALVAGE), EINVAL);
	fixture_open(fix, flags);
	assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_FAILED);
	assert_int_equal(salvage_pages(fix, 0) + salvage_pages(fix, tail), surviving);
	fixture_close(fix);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

static void salvage_reads_a_member_up_to_where_it_was_cut(void **state)
{
	struct fixture *fix = *state;
	struct place place;

	start_volume(fix, 0);
	place = place_of(fix, TARGET);
	fixture_close(fix);
	for_each_bit (slot, place.guards | SLOT(place.slot))
		file_resize(fix->members[slot], place.at + 100);
	fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_SALVAGE);
	model_check(fix, TARGET, 0);
	assert_unreadable(fix, 1, TARGET + 100);
	assert_in_range(salvage_pages(fix, 0), TARGET / PAGE_BYTES, FILLED_BYTES / PAGE_BYTES - 1);
}

int main(void)
{
	static const struct shape partial[] = { STRIPED(4, 3), STRIPED(5, 4), STRIPED(6, 5),
						STRIPED(10, 4), PLAIN_SHAPES };
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(lost_ranges_are_exact_listed_kept_and_healed, every);
	failed += RUN_FOR_SHAPES(a_lost_range_heals_only_where_it_is_rewritten, every);
	failed += RUN_FOR_SHAPES(overwriting_a_poisoned_page_loses_nothing, every);
	failed += RUN_FOR_SHAPES(loss_and_healing_survive_a_crash, every);
	failed += RUN_FOR_SHAPES(a_lost_range_outlives_the_member_it_was_on, every);
	failed += RUN_FOR_SHAPES(poison_on_the_last_copy_costs_a_rebuild_one_page, redundant);
	failed += RUN_FOR_SHAPES(poison_in_a_row_without_parity_loses_the_absent_page_too, parity);
	failed += RUN_FOR_SHAPES(a_scrub_lists_what_is_lost, every);
	failed += RUN_FOR_SHAPES(a_map_faults_on_lost_bytes_rather_than_show_zeros, mappable);
	failed += RUN_FOR_SHAPES(salvage_reads_all_that_the_survivors_hold, partial);
	failed += RUN_FOR_SHAPES(salvage_reads_a_member_up_to_where_it_was_cut, every);
	return failed != 0;
}
