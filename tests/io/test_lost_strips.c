/* SPDX-License-Identifier: BSD-3-Clause */
/* With page strips, a block with no copy left loses a fragment of each of many pages. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "injury.h"
#include "rows.h"

#define ROW 2
#define HUGE_BYTES (2 * MIB)

static const struct shape shapes[] = { PAGED(4, 3, 16 * KIB), STRIP_SHAPES,
				       CHECKED(5, 5, 4 * KIB) };
static const struct shape padded[] = { PAGED(5, 6, 512) };
static const struct shape fixed_parity[] = { PAGED(4, 4, 4 * KIB), PAGED(4, 5, 512) };

/* The bytes that the test has destroyed, and not yet written again. */
static bool lost[FILLED_BYTES];

static struct striping start(struct fixture *fix)
{
	memset(lost, 0, sizeof(lost));
	start_volume(fix, 0);
	return zone_striping(fix->vol, 0);
}

/* The second block of a chunk, which starts and ends inside fragments if any does. */
static uint64_t block_at(const struct striping *striping)
{
	return ROW * striping->chunk_bytes + PAGE_BYTES;
}

/* Return: the first offset that the block holds, or -1. */
static int64_t expect_lost(const struct striping *striping, unsigned chunk, uint64_t at)
{
	int64_t first = -1;

	for (uint64_t into = PAGE_BYTES; into--;) {
		int64_t offset = striping_offset(striping, chunk, at + into);

		if (offset >= 0) {
			lost[offset] = true;
			first = offset;
		}
	}
	return first;
}

static void poison_chunk(struct fixture *fix, const struct striping *striping, unsigned chunk)
{
	poison_file(fix->members[striping_slot(striping, ROW, chunk)],
		    member_info(fix->vol, 0).data_offset + block_at(striping));
}

/* Poisons a data block and its parity, and no call has met that yet. Return: as expect_lost(). */
static int64_t poison_every_copy(struct fixture *fix, const struct striping *striping,
				 unsigned chunk)
{
	poison_chunk(fix, striping, chunk);
	for (unsigned parity = striping->data_members; parity < striping->members; parity++)
		poison_chunk(fix, striping, parity);
	return expect_lost(striping, chunk, block_at(striping));
}

static void assert_unreadable(struct fixture *fix, size_t len, uint64_t offset)
{
	static uint8_t buf[64 * KIB];

	assert_refused(pmraid_read(fix->vol, buf, len, offset), EIO);
}

/* Return: the offset of a lost byte. */
static uint64_t lose_block(struct fixture *fix, const struct striping *striping, unsigned chunk)
{
	int64_t first = poison_every_copy(fix, striping, chunk);

	assert_true(first >= 0);
	assert_unreadable(fix, 1, (uint64_t)first);
	return (uint64_t)first;
}

/* Exactly the bytes in `lost` are listed and unreadable, and all those between them are right. */
static void assert_lost(struct fixture *fix)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	uint64_t page = fix->shape.page_bytes;
	uint64_t total = 0;
	uint64_t from = 0;
	const bool *next;

	while ((next = memchr(lost + from, true, FILLED_BYTES - from))) {
		uint64_t first = (uint64_t)(next - lost);

		model_check(fix, first - from, from);
		assert_ok(pmraid_next_lost(fix->vol, from, &extent));
		for (from = first; lost[from];)
			from++;
		assert_int_equal(extent.offset, first);
		assert_int_equal(extent.len, from - first);
		assert_unreadable(fix, 1, first);
		assert_unreadable(fix, 1, from - 1);
		assert_unreadable(fix, page, first - first % page);
		total += from - first;
	}
	model_check(fix, FILLED_BYTES - from, from);
	assert_int_equal(pmraid_next_lost(fix->vol, from, &extent), -ENOENT);
	assert_int_equal(volume_info(fix->vol).lost_bytes, total);
}

static void heal(struct fixture *fix, size_t len, uint64_t offset, unsigned flags)
{
	model_write(fix, len, offset, flags);
	memset(lost + offset, 0, len);
	assert_lost(fix);
}

static void heal_row(struct fixture *fix, const struct striping *striping)
{
	heal(fix, striping->row_bytes, ROW * striping->row_bytes, 0);
}

static void lost_fragments_are_exact_listed_kept_and_healed(void **state)
{
	struct fixture *fix = *state;
	struct striping striping = start(fix);
	unsigned last = (unsigned)((striping.page_bytes - 1) / striping.fragment_bytes);

	for (unsigned chunk = 0; chunk <= last; chunk += last) {
		lose_block(fix, &striping, chunk);
		assert_true(take_events(fix->vol)->count[PMRAID_EVENT_DATA_LOST]);
		assert_lost(fix);
		fixture_open(fix, PMRAID_OPEN_READONLY);
		assert_lost(fix);
		fixture_open(fix, 0);
	}
	assert_int_equal(run_scrub(fix, PMRAID_SCRUB_REPAIR).mismatched_bytes, 0);
	assert_lost(fix);
	heal_row(fix, &striping);
	fixture_open(fix, 0);
	assert_whole(fix);
}

/* A write of most of a page reads the rest of it, and must not pass lost bytes off as data. */
static void a_fragment_heals_only_where_it_is_rewritten(void **state)
{
	static const unsigned flags[] = { 0, PMRAID_WRITE_FRESH, PMRAID_WRITE_ATOMIC };
	struct fixture *fix = *state;
	struct striping striping = start(fix);
	uint64_t page = striping.page_bytes;

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		/* The write is the first to meet the poison. */
		uint64_t first = (uint64_t)poison_every_copy(fix, &striping, 0);

		heal(fix, page - first % page - 9, first + 9, flags[i]);
		heal(fix, 3, first + 2, flags[i]);
		heal(fix, page - 40, first - first % page + page + 20, flags[i]);
		heal(fix, page, first - first % page, flags[i]);
		fixture_open(fix, 0);
		assert_lost(fix);
		heal_row(fix, &striping);
	}
	assert_whole(fix);
}

static void overwriting_the_pages_of_a_poisoned_block_loses_nothing(void **state)
{
	struct fixture *fix = *state;
	struct striping striping = start(fix);

	poison_every_copy(fix, &striping, 1);
	heal_row(fix, &striping);
	assert_whole(fix);
}

static uint64_t fences_of_an_atomic_page(struct fixture *fix)
{
	struct pmraid_costs before = { .sz = sizeof(before) }, after = before;

	assert_ok(pmraid_get_thread_costs(&before));
	model_write(fix, fix->shape.page_bytes, 0, PMRAID_WRITE_ATOMIC);
	assert_ok(pmraid_get_thread_costs(&after));
	return after.fences - before.fences;
}

/* Only a lane's record can make the healing of a range as atomic as its bytes. */
static void an_atomic_page_takes_a_lane_only_while_bytes_are_lost(void **state)
{
	struct fixture *fix = *state;
	struct striping striping = start(fix);

	lose_block(fix, &striping, 0);
	assert_true(fences_of_an_atomic_page(fix) > 2);
	heal_row(fix, &striping);
	assert_int_equal(fences_of_an_atomic_page(fix), 2);
}

static void poison_without_parity_loses_the_absent_fragments_too(void **state)
{
	struct fixture *fix = *state;
	struct striping striping = start(fix);
	uint64_t failed = SLOT(striping_slot(&striping, ROW, 1));

	if (fix->shape.level == PMRAID_LEVEL_6)
		failed |= SLOT(striping_slot(&striping, ROW, striping.data_members));
	for_each_bit (slot, failed)
		assert_ok(pmraid_fail(fix->vol, slot));
	poison_chunk(fix, &striping, 0);
	expect_lost(&striping, 0, block_at(&striping));
	expect_lost(&striping, 1, block_at(&striping));
	/* A rebuild is the first to meet the poison. */
	for_each_bit (slot, failed) {
		replace_member(fix, slot);
		assert_lost(fix);
	}
	heal_row(fix, &striping);
	assert_whole(fix);
}

static void losing_only_padding_loses_nothing(void **state)
{
	struct fixture *fix = *state;
	struct striping striping = start(fix);

	assert_int_equal(poison_every_copy(fix, &striping, striping.data_members - 1), -1);
	assert_lost(fix);
	run_scrub(fix, 0);
	assert_int_equal(poisoned_pages(), 0);
	assert_int_equal(take_events(fix->vol)->count[PMRAID_EVENT_DATA_LOST], 0);
	assert_whole(fix);
}

/* Each page with a fragment there is lost, in that fragment or as a whole, and no other page is. */
static void assert_first_fragments_lost(struct fixture *fix, uint64_t from, uint64_t end)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	uint64_t fragment = zone_info(fix->vol, 0).fragment_bytes;
	uint64_t page = fix->shape.page_bytes;
	unsigned exact = 0, whole = 0;

	model_check(fix, from, 0);
	for (uint64_t offset = from; offset < end; offset += page) {
		assert_ok(pmraid_next_lost(fix->vol, offset, &extent));
		assert_true(extent.offset <= offset);
		assert_unreadable(fix, 1, offset);
		assert_unreadable(fix, 1, offset + fragment - 1);
		if (extent.offset + extent.len >= offset + page) {
			whole++;
			continue;
		}
		assert_int_equal(extent.offset + extent.len, offset + fragment);
		model_check(fix, page - fragment, offset + fragment);
		exact++;
	}
	assert_true(exact && whole);
	assert_int_equal(pmraid_next_lost(fix->vol, end, &extent), -ENOENT);
	model_check(fix, MIB, end);
}

/* A huge page of poison has more fragments than the list has room for ranges. */
static void a_large_loss_does_not_overflow_the_list(void **state)
{
	struct fixture *fix = *state;
	struct striping striping = start(fix);
	uint64_t end = HUGE_BYTES / striping.chunk_bytes * striping.row_bytes;
	uint64_t data_offset = member_info(fix->vol, 0).data_offset;

	model_write(fix, end + MIB, 0, 0);
	assert_ok(pmraid_fail(fix->vol, striping.members - 1));
	for (uint64_t at = 0; at < HUGE_BYTES; at += PAGE_BYTES)
		poison_file(fix->members[0], data_offset + at);
	replace_member(fix, striping.members - 1);
	assert_int_equal(member_info(fix->vol, 0).state, PMRAID_MEMBER_ACTIVE);
	assert_first_fragments_lost(fix, 0, end);
	model_write(fix, striping.row_bytes, 0, 0);
	fixture_open(fix, 0);
	assert_first_fragments_lost(fix, striping.row_bytes, end);
	model_write(fix, end, 0, 0);
	assert_whole(fix);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	failed += RUN_FOR_SHAPES(lost_fragments_are_exact_listed_kept_and_healed, shapes);
	failed += RUN_FOR_SHAPES(a_fragment_heals_only_where_it_is_rewritten, shapes);
	failed += RUN_FOR_SHAPES(overwriting_the_pages_of_a_poisoned_block_loses_nothing, shapes);
	failed += RUN_FOR_SHAPES(an_atomic_page_takes_a_lane_only_while_bytes_are_lost, padded);
	failed += RUN_FOR_SHAPES(poison_without_parity_loses_the_absent_fragments_too, shapes);
	failed += RUN_FOR_SHAPES(losing_only_padding_loses_nothing, padded);
	failed += RUN_FOR_SHAPES(a_large_loss_does_not_overflow_the_list, fixed_parity);
	return failed != 0;
}
