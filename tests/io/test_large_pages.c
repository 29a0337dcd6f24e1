/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Poison where pages are 16 or 64 KiB, as with Linux on some aarch64 and POWER machines. This
 * program answers the library's question for the page size itself, and poisons whole pages, as
 * Linux does there.
 */
#include <errno.h>
#include <unistd.h>

#include "tamper.h"

#define LARGE(name, count)                                                                         \
	{ .level = PMRAID_LEVEL_##name, .members = (count), .chunk_bytes = 64 * KIB }

static const struct shape redundant_shapes[] = { UNSTRIPED(1, 2), LARGE(5, 3), LARGE(6, 4),
						 STRIPED(10, 4), CHECKED(1, 2, 0) };
static const struct shape plain_shapes[] = { UNSTRIPED(LINEAR, 2) };
static const struct shape small_chunks[] = {
	{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = 4 * KIB }
};

static uint64_t page_bytes;

long __sysconf(int name); /* NOLINT: the C library's other name for its own */

/* With no_sanitize alone, clang's thread sanitizer still records each call of the function. */
#ifdef __clang__
#define UNRECORDED disable_sanitizer_instrumentation
#else
#define UNRECORDED
#endif

/* Replaces the C library's sysconf(). The sanitizers call it before they are ready to check it. */
__attribute__((visibility("default"), no_sanitize("address", "thread", "undefined"),
	       UNRECORDED)) long
sysconf(int name)
{
	return name == _SC_PAGESIZE && page_bytes ? (long)page_bytes : __sysconf(name);
}

static void poison_page(const char *path, uint64_t offset)
{
	for (uint64_t at = 0; at < page_bytes; at += PAGE_BYTES)
		poison_file(path, offset - offset % page_bytes + at);
}

static void assert_one_page_repaired(struct fixture *fix)
{
	const struct tally *events = take_events(fix->vol);

	assert_failed_slots(fix, 0);
	assert_int_equal(poisoned_pages(), 0);
	assert_int_equal(events->count[PMRAID_EVENT_BLOCK_REPAIRED], 1);
	assert_int_equal(events->last[PMRAID_EVENT_BLOCK_REPAIRED].len, page_bytes);
}

static void a_bad_page_is_repaired_whole(void **state)
{
	struct fixture *fix = *state;
	uint64_t offset = 256 * KIB + 2 * PAGE_BYTES;
	struct place place;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, offset);
	poison_page(fix->members[place.slot], place.at);
	model_check(fix, 8, offset);
	assert_one_page_repaired(fix);

	poison_page(fix->members[first_slot(place.guards)], place.at);
	model_write(fix, 100, offset, 0);
	assert_one_page_repaired(fix);

	poison_page(fix->members[place.slot], place.at);
	assert_int_equal(run_scrub(fix, 0).mismatched_bytes, 0);
	assert_one_page_repaired(fix);
	assert_whole(fix);
}

static void a_bad_page_of_the_log_is_cleared(void **state)
{
	struct fixture *fix = *state;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	for (uint64_t at = MIB; at < 2 * MIB; at += page_bytes)
		poison_page(fix->members[0], at);
	model_write(fix, 4 * MIB, 0, 0);
	assert_in_range(poisoned_pages(), 0, MIB / PAGE_BYTES - page_bytes / PAGE_BYTES);
	assert_whole(fix);
}

static void a_bad_page_with_no_copy_is_lost_and_no_more(void **state)
{
	struct fixture *fix = *state;
	uint64_t start = 128 * KIB;
	struct place place;
	char byte;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, start);
	poison_page(fix->members[place.slot], place.at);
	assert_refused(pmraid_read(fix->vol, &byte, 1, start + PAGE_BYTES), EIO);
	assert_int_equal(volume_info(fix->vol).lost_bytes, page_bytes);
	assert_refused(pmraid_read(fix->vol, &byte, 1, start + page_bytes - 1), EIO);
	model_check(fix, start, 0);
	model_check(fix, start, start + page_bytes);
	model_write(fix, page_bytes, start, 0);
	assert_whole(fix);
}

/* No one lock covers such a page, so it cannot be repaired in place. */
static void a_bad_page_across_rows_fails_its_member_and_loses_nothing(void **state)
{
	struct fixture *fix = *state;
	struct place place;

	start_volume(fix, PMRAID_OPEN_NO_THREAD);
	place = place_of(fix, 0);
	poison_page(fix->members[place.slot], place.at);
	model_check(fix, FILLED_BYTES, 0);
	model_write(fix, FILLED_BYTES, 0, 0);
	assert_failed_slots(fix, SLOT(place.slot));
	replace_member(fix, place.slot);
	assert_whole(fix);
}

int main(void)
{
	int failed = 0;

	sigbus_setup();
	for (page_bytes = 16 * KIB; page_bytes <= 64 * KIB; page_bytes *= 4) {
		failed += RUN_FOR_SHAPES(a_bad_page_is_repaired_whole, redundant_shapes);
		failed += RUN_FOR_SHAPES(a_bad_page_with_no_copy_is_lost_and_no_more, plain_shapes);
	}
	page_bytes = 64 * KIB;
	failed += RUN_FOR_SHAPES(a_bad_page_of_the_log_is_cleared, redundant_shapes);
	failed += RUN_FOR_SHAPES(a_bad_page_across_rows_fails_its_member_and_loses_nothing,
				 small_chunks);
	return failed != 0;
}
