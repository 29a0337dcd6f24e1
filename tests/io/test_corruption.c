/* SPDX-License-Identifier: BSD-3-Clause */
/* What reads and writes do about bytes, or checksums, that have changed without an error. */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "corrupt.h"
#include "reads.h"

#define UNRELIABLE_RUNS 10
#define READERS 3

static const struct shape shapes[] = { ALL_CHECKED_SHAPES };
static const struct shape few[] = { CHECKED_SHAPES };
static const struct shape doubly[] = { CHECKED(1, 3, 0), CHECKED(6, 5, 0), CHECKED(6, 5, 4 * KIB) };
static const struct shape mirror[] = { CHECKED(1, 2, 0) };

static const unsigned write_flags[] = { 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };

/* Reads a sector whole, by one byte, with all around it, or in a batch. */
static void read_some_way(struct fixture *fix, const struct site *site, unsigned way)
{
	struct reads reads = { 0 };

	if (way % 4 == 0) {
		model_check(fix, site->len, site->offset);
	} else if (way % 4 == 1) {
		model_check(fix, 1, site->offset + rng_below(&fix->rng, site->len));
	} else if (way % 4 == 2) {
		model_check(fix, FILLED_BYTES, 0);
	} else {
		reads_add_random(&reads, &fix->rng, 5, FILLED_BYTES);
		reads_add(&reads, site->len - 3, site->offset + 1);
		reads_add_random(&reads, &fix->rng, 5, FILLED_BYTES);
		reads_check(fix, &reads);
	}
}

static void assert_one_event(struct fixture *fix, const struct site *site, const char *text)
{
	const struct tally *events = take_events(fix->vol);
	const struct pmraid_event *event = &events->last[PMRAID_EVENT_CHECKSUM_ERROR];

	assert_int_equal(events->count[PMRAID_EVENT_CHECKSUM_ERROR], 1);
	assert_int_equal(events->count[PMRAID_EVENT_DATA_LOST], 0);
	assert_int_equal(event->slot, site->slot);
	assert_int_equal(event->offset, site->sector.at);
	assert_int_equal(event->len, site->sector.len);
	assert_string_equal(event->path, fix->members[site->slot]);
	assert_non_null(strstr(event->message, text));
}

static void a_read_serves_the_right_bytes_and_a_writer_repairs(void **state)
{
	struct fixture *fix = *state;
	unsigned way = (unsigned)rng_below(&fix->rng, 4);
	uint64_t errors[PMRAID_MAX_MEMBERS] = { 0 };

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (enum corruption kind = 0; kind < CORRUPTIONS; kind++) {
		struct site site = random_site(fix);
		struct sector_copy right = corrupt(fix, site.slot, &site, kind);
		struct sector_copy wrong = copy_sector(fix, site.slot, site.sector);

		errors[site.slot]++;
		for (unsigned writes = 0; writes < 2; writes++) {
			fixture_open(fix, writes ? PMRAID_OPEN_NO_THREAD : PMRAID_OPEN_READONLY);
			read_some_way(fix, &site, way + kind + writes);
			assert_sector_is(writes ? &right : &wrong);
			read_some_way(fix, &site, way + kind + writes + 2);
			assert_one_event(fix, &site, writes ? "was repaired" : "scrub --repair");
			for (unsigned slot = 0; slot < fix->shape.members; slot++)
				assert_int_equal(member_info(fix->vol, slot).checksum_errors,
						 errors[slot]);
		}
	}
	assert_whole(fix);
}

static void a_read_only_handle_changes_nothing(void **state)
{
	struct fixture *fix = *state;
	struct site site, hopeless;
	uint64_t digest;

	start_volume(fix, 0);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	site = site_of(fix, 0);
	hopeless = site_of(fix, FILLED_BYTES / 2);
	corrupt(fix, site.slot, &site, FLIPPED_BIT);
	flip_bit(fix, SLOT(hopeless.slot) | hopeless.guards, hopeless.sector, 9);
	digest = scratch_digest(fix->dir.text);
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), hopeless.len);
	assert_refused(pmraid_read(fix->vol, &site, 1, hopeless.offset), EIO);
	assert_message_has("fail their checksum");
	run_scrub(fix, 0);
	fixture_close(fix);
	assert_int_equal(scratch_digest(fix->dir.text), digest);
}

static void double_redundancy_survives_any_two_faults_in_a_sector(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned one = 0; one < fix->shape.members; one++) {
		for (unsigned other = 0; other < fix->shape.members; other++) {
			struct site site = random_site(fix);
			uint64_t at = member_info(fix->vol, other).data_offset + site.sector.at;

			if (one == other)
				continue;
			corrupt(fix, one, &site, corruption_before(fix, LOST_DATA_WRITE));
			if (one < other)
				corrupt(fix, other, &site, corruption_before(fix, LOST_DATA_WRITE));
			else
				poison_file(fix->members[other], at);
			model_check(fix, FILLED_BYTES, 0);
			model_write(fix, FILLED_BYTES, 0, 0);
		}
	}
	assert_whole(fix);
}

/* Return: NULL if every read was right. */
static void *read_all_pages(void *arg)
{
	struct fixture *fix = arg;
	uint8_t page[PAGE_BYTES];

	for (uint64_t at = 0; at < FILLED_BYTES; at += sizeof(page))
		if (pmraid_read(fix->vol, page, sizeof(page), at) ||
		    memcmp(page, fix->model + at, sizeof(page)) != 0)
			return fix;
	return NULL;
}

static void readers_that_meet_the_same_sector_count_it_once(void **state)
{
	struct fixture *fix = *state;
	uint64_t corrupted = 0, counted = 0;

	start_volume(fix, 0);
	for (unsigned round = 0; round < test_rounds(20); round++) {
		pthread_t threads[READERS];
		void *wrong[READERS];

		for (uint64_t at = 0; at < FILLED_BYTES; at += PAGE_BYTES * 13, corrupted++) {
			struct site site = site_of(fix, at);

			corrupt(fix, site.slot, &site, FLIPPED_BIT);
		}
		for (unsigned i = 0; i < READERS; i++)
			assert_int_equal(pthread_create(&threads[i], NULL, read_all_pages, fix), 0);
		for (unsigned i = 0; i < READERS; i++)
			pthread_join(threads[i], &wrong[i]);
		for (unsigned i = 0; i < READERS; i++)
			assert_null(wrong[i]);
	}
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		counted += member_info(fix->vol, slot).checksum_errors;
	assert_int_equal(counted, corrupted);
	assert_whole(fix);
}

static void neighbours_are_one_event_and_ten_places_are_unreliable(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, 0);
	for (uint64_t run = 1; run <= UNRELIABLE_RUNS + 1; run++) {
		uint64_t offset = run * 8 * PAGE_BYTES;
		struct pmraid_member_info info;
		const struct tally *events;

		for (uint64_t block = 0; block < 3; block++)
			flip_bit(fix, SLOT(0), site_of(fix, offset + block * PAGE_BYTES).sector, 0);
		model_check(fix, FILLED_BYTES, 0);
		events = take_events(fix->vol);
		assert_int_equal(events->count[PMRAID_EVENT_CHECKSUM_ERROR], 1);
		assert_int_equal(events->count[PMRAID_EVENT_MEMBER_UNRELIABLE],
				 run == UNRELIABLE_RUNS);
		if (run % 2)
			fixture_open(fix, 0);
		assert_errors(fix, SLOT(0), 3 * run);
		info = member_info(fix->vol, 0);
		assert_int_equal(info.unreliable, run >= UNRELIABLE_RUNS);
		assert_int_equal(strstr(info.caveat, "replace it") != NULL, info.unreliable);
		assert_false(member_info(fix->vol, 1).unreliable);
		assert_failed_slots(fix, 0);
	}
	fixture_open(fix, PMRAID_OPEN_INSPECT);
	assert_true(member_info(fix->vol, 0).unreliable);
	fixture_open(fix, 0);
	replace_member(fix, 0);
	fixture_open(fix, 0);
	assert_errors(fix, 0, 0);
	assert_false(member_info(fix->vol, 0).unreliable);
	assert_whole(fix);
}

static void assert_only_this_is_lost(struct fixture *fix, const struct site *site)
{
	assert_int_equal(count_unreadable(fix, FILLED_BYTES, 0), site->len);
	assert_int_equal(count_unreadable(fix, site->len, site->offset), site->len);
}

/* The copies still agree, and so does a row with one parity, so only the checksums can tell. */
static struct site lose_a_site(struct fixture *fix)
{
	struct site site = random_site(fix);

	flip_bit(fix, SLOT(site.slot) | site.guards, site.sector, rng_below(&fix->rng, site.len));
	return site;
}

static void a_sector_with_no_good_copy_is_lost_until_it_is_written(void **state)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (size_t i = 0; i < COUNT_OF(write_flags); i++) {
		struct site site = lose_a_site(fix);
		struct sector_copy wrong = copy_sector(fix, site.slot, site.sector);
		struct pmraid_read_iov batch = { site.offset + 1, &lost.node, 1 };

		assert_refused(pmraid_readv(fix->vol, &batch, 1), EIO);
		assert_only_this_is_lost(fix, &site);
		assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_DATA_LOST], 1);
		assert_memory_equal(copy_sector(fix, site.slot, site.sector).bytes, wrong.bytes,
				    site.sector.len);
		assert_never_wrong(fix);
		fixture_open(fix, PMRAID_OPEN_NO_THREAD);
		assert_int_equal(volume_info(fix->vol).state, PMRAID_STATE_DEGRADED);
		assert_only_this_is_lost(fix, &site);
		model_write(fix, site.len, site.offset, write_flags[i]);
		assert_refused(pmraid_next_lost(fix->vol, 0, &lost), ENOENT);
	}
	assert_whole(fix);
}

static void a_write_heals_exactly_what_it_covers(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	/* With a read first, the loss is on record when the write comes. */
	for (size_t i = 0; i < 2 * COUNT_OF(write_flags); i++) {
		struct pmraid_extent lost = { .sz = sizeof(lost) };
		unsigned flags = write_flags[i / 2];
		struct site site = lose_a_site(fix);

		if (i % 2)
			assert_only_this_is_lost(fix, &site);
		model_write(fix, 21, site.offset + 33, flags);
		model_check(fix, 21, site.offset + 33);
		assert_int_equal(volume_info(fix->vol).lost_bytes, site.len - 21);
		assert_ok(pmraid_next_lost(fix->vol, 0, &lost));
		assert_int_equal(lost.offset, site.offset);
		assert_int_equal(lost.len, 33);
		assert_refused(pmraid_read(fix->vol, &lost.node, 1, site.offset + 32), EIO);
		assert_refused(pmraid_read(fix->vol, &lost.node, 1, site.offset + 54), EIO);
		assert_only_this_is_lost(fix, &site);
		model_write(fix, 33, site.offset, flags);
		model_write(fix, site.len - 54, site.offset + 54, flags);
		model_check(fix, FILLED_BYTES, 0);

		site = lose_a_site(fix);
		model_write(fix, site.len, site.offset, flags);
		assert_failed_slots(fix, 0);
		model_check(fix, FILLED_BYTES, 0);
	}
	assert_whole(fix);
}

static void zeros_under_a_zeroed_table_do_not_pass(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = site_of(fix, 0);
	corrupt(fix, site.slot, &site, ZEROED);
	corrupt(fix, site.slot, &site, ZEROED_SUM);
	model_check(fix, FILLED_BYTES, 0);
	assert_errors(fix, SLOT(site.slot), 1);

	for_each_bit (slot, site.group) {
		corrupt(fix, slot, &site, ZEROED);
		corrupt(fix, slot, &site, ZEROED_SUM);
	}
	assert_int_equal(count_unreadable(fix, site.len, site.offset), site.len);
	assert_never_wrong(fix);
}

static void a_ruined_table_loses_nothing(void **state)
{
	struct fixture *fix = *state;
	unsigned slot;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	slot = site_of(fix, 0).slot;
	fill_tables(fix, SLOT(slot), 0);
	model_check(fix, FILLED_BYTES, 0);
	model_run(fix, 30);
	model_check_windows(fix);
	for (unsigned other = 0; other < fix->shape.members; other++)
		assert_int_equal(member_info(fix->vol, other).checksum_errors != 0, other == slot);

	/* With no table left, the members vouch for each other, unless they are blank. */
	model_write(fix, 2 * FILLED_BYTES, 0, 0);
	fill_tables(fix, SLOT(fix->shape.members) - 1, 0x5a);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	model_check(fix, FILLED_BYTES, 0);
	fixture_open(fix, PMRAID_OPEN_NO_THREAD);
	model_write(fix, 100, 5000, 0);
	model_check(fix, FILLED_BYTES, 0);
	assert_failed_slots(fix, 0);
	for (slot = 0; slot < fix->shape.members; slot++) {
		struct table table = table_of(fix, slot);

		table_check(&table, TEST_CHUNK_BYTES / 2, 0);
	}
}

static void bytes_that_disagree_under_ruined_tables_are_not_guessed(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	fill_tables(fix, SLOT(fix->shape.members) - 1, 0);
	corrupt(fix, site.slot, &site, FLIPPED_BIT);
	assert_int_equal(count_unreadable(fix, site.len, site.offset),
			 volume_info(fix->vol).tolerates > 1 ? 0 : site.len);
	count_unreadable(fix, FILLED_BYTES, 0);
}

/* The one sum that is left is on the member whose bytes are wrong. */
static void an_intact_sum_vouches_for_the_other_members(void **state)
{
	struct fixture *fix = *state;
	struct site site;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	site = random_site(fix);
	fill_tables(fix, site.group & ~SLOT(site.slot), 0);
	corrupt(fix, site.slot, &site, FLIPPED_BIT);
	model_check(fix, FILLED_BYTES, 0);
	assert_failed_slots(fix, 0);
}

static void poison_in_the_table_costs_nothing(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (unsigned way = 0; way <= COUNT_OF(write_flags); way++) {
		struct site site = site_of(fix, 0);

		for_each_bit (slot, SLOT(site.slot) | site.guards) {
			poison_file(fix->members[slot], TABLE_AT);
			fix->corrupted = true;
			if (way < COUNT_OF(write_flags))
				model_write(fix, way ? FILLED_BYTES / 2 : 9, 1, write_flags[way]);
			else if (slot != site.slot)
				corrupt(fix, site.slot, &site, FLIPPED_BIT);
			model_check(fix, FILLED_BYTES, 0);
			assert_int_equal(poisoned_pages(), 0);
			assert_failed_slots(fix, 0);
			run_scrub(fix, PMRAID_SCRUB_REPAIR);
		}
	}
	fixture_open(fix, PMRAID_OPEN_READONLY);
	poison_file(fix->members[site_of(fix, 0).slot], TABLE_AT);
	model_check_windows(fix);
	assert_failed_slots(fix, 0);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(a_read_serves_the_right_bytes_and_a_writer_repairs, shapes);
	failed += RUN_FOR_SHAPES(a_read_only_handle_changes_nothing, few);
	failed += RUN_FOR_SHAPES(double_redundancy_survives_any_two_faults_in_a_sector, doubly);
	failed += RUN_FOR_SHAPES(readers_that_meet_the_same_sector_count_it_once, few);
	failed += RUN_FOR_SHAPES(neighbours_are_one_event_and_ten_places_are_unreliable, mirror);
	failed += RUN_FOR_SHAPES(a_sector_with_no_good_copy_is_lost_until_it_is_written, shapes);
	failed += RUN_FOR_SHAPES(a_write_heals_exactly_what_it_covers, shapes);
	failed += RUN_FOR_SHAPES(zeros_under_a_zeroed_table_do_not_pass, shapes);
	failed += RUN_FOR_SHAPES(a_ruined_table_loses_nothing, shapes);
	failed += RUN_FOR_SHAPES(bytes_that_disagree_under_ruined_tables_are_not_guessed, shapes);
	failed += RUN_FOR_SHAPES(an_intact_sum_vouches_for_the_other_members, shapes);
	failed += RUN_FOR_SHAPES(poison_in_the_table_costs_nothing, few);
	return failed != 0;
}
