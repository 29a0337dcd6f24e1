/* SPDX-License-Identifier: BSD-3-Clause */
#include "pages.h"

#include <stdio.h>
#include <stdlib.h>

#include "batches.h"
#include "check.h"
#include "flights.h"
#include "format/bytes.h"
#include "member/media.h"
#include "members.h"
#include "repairs.h"
#include "shortages.h"
#include "striping.h"
#include "trials.h"

#define FRESH PMRAID_WRITE_FRESH
#define ATOMIC PMRAID_WRITE_ATOMIC
#define EACH PMRAID_WRITE_ATOMIC_EACH
#define STEP_BYTES (64 * KIB) /* the most that one redo step holds */

static struct striping striping_for(const struct layout_case *layout)
{
	return striping_of(layout->level, layout->members, layout->chunk_bytes, layout->page_bytes);
}

static char *chunk_of(const struct striping *striping, uint64_t row, unsigned chunk)
{
	return device_base(striping_slot(striping, row, chunk)) + METADATA_BYTES +
	       row * striping->chunk_bytes;
}

void spoil_padding(struct world *world)
{
	struct striping striping = striping_for(&world->layout);
	size_t len = striping.chunk_bytes;
	uint8_t *bytes = must_alloc(striping.members * len);

	for (size_t at = 0; at < world->windows.total; at += world->row) {
		uint64_t row = window_offset(&world->windows, at) / world->row;

		for (unsigned chunk = 0; chunk < striping.members; chunk++)
			memcpy(bytes + chunk * len, chunk_of(&striping, row, chunk), len);
		striping_spoil_padding(&striping, bytes, &world->rng);
		for (size_t i = 0; i < striping.members * len; i += 8)
			device_scribble(chunk_of(&striping, row, (unsigned)(i / len)) + i % len, 8,
					get64((char *)bytes + i));
	}
	free(bytes);
}

/* The workloads that name pages by their numbers need this many in a row. */
static bool has_five_pages(const struct layout_case *layout, uint64_t away)
{
	(void)away;
	return striping_for(layout).pages_per_row >= 5;
}

static bool has_long_rows(const struct layout_case *layout, uint64_t away)
{
	(void)away;
	return striping_for(layout).row_bytes > STEP_BYTES;
}

static size_t page_of(const struct life *life)
{
	return life->world->layout.page_bytes;
}

static bool write_pages(struct life *life, size_t first, size_t count, unsigned flags)
{
	return begin_writing(life) &&
	       write_one(life, first * page_of(life), count * page_of(life), flags);
}

/* As write_one(), but the crashes begin only after it. */
static bool write_calmly(struct life *life, size_t at, size_t len, unsigned flags)
{
	bool written;

	life_crashes(life, false);
	written = write_one(life, at, len, flags);
	life_crashes(life, true);
	return written;
}

static bool zero(struct life *life, size_t at, size_t len, unsigned flags)
{
	return begin_writing(life) &&
	       life_write(life, &(struct flight){ flags, 1, { { at, len } } }, true);
}

/* The second write finds a whole record for the same columns in the cell. */
static void whole_pages(struct life *life)
{
	(void)(write_pages(life, 1, 1, 0) && write_one(life, page_of(life), page_of(life), 0) &&
	       write_pages(life, 0, 3, 0));
}

/* Within a fragment, across two, most of a page, and across the padding into the next page. */
static void parts_of_a_page(struct life *life)
{
	size_t page = page_of(life);

	(void)(begin_writing(life) && write_one(life, page + 8, 24, 0) &&
	       write_one(life, page + life->world->chunk - 13, 31, 0) &&
	       write_one(life, page + 5, page - 11, 0) && write_one(life, 2 * page - 21, 44, 0));
}

/* A redo record outlives its write on the members that a small write does not touch. */
static void parts_and_pages(struct life *life)
{
	size_t page = page_of(life);

	(void)(write_calmly(life, 0, 2 * page, 0) && write_one(life, page + 64, 24, 0) &&
	       write_pages(life, 1, 1, 0) && write_one(life, life->world->chunk + 3, 40, 0) &&
	       write_one(life, 2 * page - 40, 40, 0));
}

static void pages_with_ragged_ends(struct life *life)
{
	size_t page = page_of(life);

	(void)(begin_writing(life) && write_one(life, page - 37, page + 100, 0) &&
	       write_one(life, 3, 3 * page - 10, 0));
}

static void pages_across_rows(struct life *life)
{
	size_t page = page_of(life);

	(void)(begin_writing(life) &&
	       write_one(life, life->world->row - page - 9, 2 * page + 30, 0));
}

/* A step that ended where its scratch does, and not where a page does, would tear that page. */
static void more_than_a_step(struct life *life)
{
	size_t row = life->world->row;

	(void)(begin_writing(life) && write_one(life, row, row, 0) &&
	       write_one(life, 77, row - 80, 0));
}

/* Without the parity members, what is left of the redo records must not look complete. */
static void fresh_after_a_redo(struct life *life)
{
	size_t page = page_of(life);

	(void)(write_calmly(life, page, page, 0) && write_pages(life, 1, 1, FRESH) &&
	       write_calmly(life, page, page, 0) && write_one(life, page + 16, 40, FRESH) &&
	       write_calmly(life, 0, 2 * page, 0) &&
	       write_one(life, page - 70, 2 * page - 3, FRESH));
}

static void zero_pages(struct life *life)
{
	size_t page = page_of(life);

	(void)(zero(life, page, page, 0) && zero(life, 2 * page - 9, page + 30, 0) &&
	       zero(life, 0, page, ATOMIC) && zero(life, 4 * page, page, FRESH));
}

/* A lane's record is erased, but its payload stays. */
static void expect_lanes(struct life *life, bool used)
{
	bool found = false;

	for (unsigned device = 0; device < life->world->layout.members; device++)
		for (uint64_t lane = 0; lane < LANES; lane++)
			found |= memcmp(device_base(device) + default_areas[AREA_LANES].offset +
						lane * LANE_BYTES,
					zeros, BLOCK_BYTES) != 0;
	if (found != used)
		world_fail(life->world, "the writes took %s lane", found ? "a" : "no");
}

/* FRESH beside an atomic flag gives up nothing. */
static void atomic_pages(struct life *life)
{
	if (write_pages(life, 1, 1, ATOMIC) && write_pages(life, 1, 1, ATOMIC | FRESH) &&
	    write_pages(life, 0, 1, EACH | FRESH))
		expect_lanes(life, false);
}

/* Pages in one row, apart and as neighbours, and in rows that share its cell or do not. */
static struct flight scattered_pages(struct life *life, unsigned flags)
{
	size_t page = page_of(life);
	size_t row = life->world->row;
	struct flight flight = { .flags = flags };

	flight_add(&flight, 3 * page, page);
	flight_add(&flight, row + page, page);
	flight_add(&flight, 0, page);
	flight_add(&flight, page, page);
	flight_add(&flight, 5 * row - page, page);
	return flight;
}

static void each_page_atomically(struct life *life)
{
	if (write_flight(life, scattered_pages(life, EACH | FRESH)))
		expect_lanes(life, false);
}

/* Each of these is nearly an atomic write of one page, and needs a lane. */
static void pages_in_a_lane(struct life *life)
{
	size_t page = page_of(life);
	size_t row = life->world->row;
	const struct flight flights[] = {
		{ ATOMIC, 1, { { row - page, 2 * page } } },
		{ ATOMIC, 1, { { row - page / 2, page } } },
		{ ATOMIC, 2, { { row, page }, { 0, page } } },
		{ EACH, 2, { { 3 * row, page }, { row - page, 2 * page } } },
	};

	life->world->thinning = test_is_long() ? 0 : 1;
	for (size_t i = 0; i < COUNT_OF(flights); i++)
		if (!write_flight(life, flights[i]))
			return;
	expect_lanes(life, true);
}

/* Whole pages beside parts, and a page that is made of two extents. */
static struct flight mixed_pages(struct life *life, unsigned flags)
{
	size_t page = page_of(life);
	size_t row = life->world->row;
	struct flight flight = { .flags = flags };

	flight_add(&flight, 0, page + 21);
	flight_add(&flight, page + 21, page - 21);
	flight_add(&flight, row + 2 * page - 30, page + 30);
	flight_add(&flight, 4 * row + 9, page - 20);
	return flight;
}

static void batch_of_pages(struct life *life)
{
	(void)(write_flight(life, scattered_pages(life, 0)) &&
	       write_flight(life, mixed_pages(life, 0)));
}

/* Each has a record of its own in one cell, and the pages between them must not change. */
static struct flight fresh_pages_of_a_row(struct life *life)
{
	size_t page = page_of(life);
	size_t row = life->world->row;

	return (struct flight){
		FRESH, 4, { { 2 * page, page }, { row, page }, { 0, page }, { 4 * page, page } }
	};
}

/* The part is in a page between the others, and the rest of that page is not fresh. */
static void batch_of_fresh_pages(struct life *life)
{
	size_t page = page_of(life);
	struct flight with_a_part = fresh_pages_of_a_row(life);

	with_a_part.extents[1].at = 3 * page + 8;
	with_a_part.extents[1].len = life->world->chunk;
	(void)(write_calmly(life, page, 2 * page, 0) &&
	       write_flight(life, fresh_pages_of_a_row(life)) && write_flight(life, with_a_part));
}

static void random_pages(struct life *life)
{
	static const unsigned flags[] = { 0, 0, 0, FRESH, ATOMIC, EACH };
	struct rng *rng = &life->world->rng;
	size_t page = page_of(life);

	for (unsigned i = 0; i < 3 && begin_writing(life); i++) {
		size_t start = rng_below(rng, 3) * page;
		size_t end = min64(start + (1 + rng_below(rng, 2)) * page, 3 * life->world->row);

		start += rng_below(rng, 2) * rng_below(rng, page / 2);
		end -= rng_below(rng, 2) * rng_below(rng, page / 2);
		write_one(life, start, end - start, flags[rng_below(rng, COUNT_OF(flags))]);
	}
}

/* The rebuild has passed the first rows of the batches, and not yet reached the last. */
static void pages_beside_a_rebuild(struct life *life)
{
	if (!rebuild_halfway_for_good(life))
		return;
	life->world->thinning = test_is_long() ? 0 : 1;
	if (!write_flight(life, mixed_pages(life, 0)) ||
	    !write_flight(life, fresh_pages_of_a_row(life)) || !write_pages(life, 1, 1, ATOMIC))
		return;
	life_crashes(life, false);
	make_whole(life);
}

/* A member is away, or is lost in the crash, and is then re-added. */
static void pages_and_readd(struct life *life)
{
	life->world->resume = make_whole;
	life->world->thinning = 1;
	(void)(write_flight(life, scattered_pages(life, 0)) &&
	       write_flight(life, fresh_pages_of_a_row(life)));
}

/* The block holds fragments of many pages, and a redo record names some of them. */
static void poison_under_pages(struct life *life)
{
	if (write_calmly(life, 0, page_of(life), 0) && poison_and_reopen(life))
		(void)write_pages(life, 1, 1, 0);
}

static void fault_in_pages(struct life *life)
{
	try_every_fault(life, mixed_pages(life, 0));
}

static void fault_in_fresh_pages(struct life *life)
{
	if (write_calmly(life, 0, page_of(life), 0))
		try_every_fault(life, fresh_pages_of_a_row(life));
}

static void fault_in_atomic_pages(struct life *life)
{
	try_every_fault(life, scattered_pages(life, EACH));
}

static void fault_in_pages_beside_a_rebuild(struct life *life)
{
	if (rebuild_halfway(life))
		try_every_fault(life, mixed_pages(life, 0));
}

const struct workload page_workloads[] = {
	{ "whole pages", whole_pages, NULL, false },
	{ "parts of a page", parts_of_a_page, NULL, false },
	{ "parts and pages", parts_and_pages, NULL, false },
	{ "ragged pages", pages_with_ragged_ends, NULL, false },
	{ "pages across rows", pages_across_rows, has_five_pages, false },
	{ "more than a step", more_than_a_step, has_long_rows, false },
	{ "fresh after a redo", fresh_after_a_redo, NULL, false },
	{ "zero pages", zero_pages, has_five_pages, false },
	{ "atomic pages", atomic_pages, NULL, false },
	{ "each page atomic", each_page_atomically, has_five_pages, false },
	{ "pages in a lane", pages_in_a_lane, NULL, false },
	{ "batch of pages", batch_of_pages, has_five_pages, false },
	{ "batch of fresh pages", batch_of_fresh_pages, has_five_pages, false },
	{ "random pages", random_pages, NULL, false },
	{ "poison under pages", poison_under_pages, can_poison_slot_0, false },
	{ "pages beside a rebuild", pages_beside_a_rebuild, has_five_pages, true },
	{ "pages and re-add", pages_and_readd, has_five_pages, true },
	{ "fault in pages", fault_in_pages, has_five_pages, true },
	{ "fault in fresh pages", fault_in_fresh_pages, has_five_pages, true },
	{ "fault in atomic pages", fault_in_atomic_pages, has_five_pages, true },
	{ "fault in pages beside a rebuild", fault_in_pages_beside_a_rebuild, has_five_pages,
	  true },
};
const size_t page_workload_count = COUNT_OF(page_workloads);
