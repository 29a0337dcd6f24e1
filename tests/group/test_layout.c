/* SPDX-License-Identifier: BSD-3-Clause */
/* Members hold the bytes that Linux md would put there. The parity to expect comes from ISA-L. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <isa-l/raid.h>

#include "model.h"

/* Levels 1 and linear have no chunk; they are compared in pieces of this size. */
#define PIECE_BYTES (64 * KIB)

static const struct shape shapes[] = {
	{ .level = PMRAID_LEVEL_0, .members = 3, .chunk_bytes = 16 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_0, .members = 2, .chunk_bytes = 2 * MIB, .unequal = true },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 3, .unequal = true },
	{ .level = PMRAID_LEVEL_1, .members = 3, .unequal = true },
	{ .level = PMRAID_LEVEL_4, .members = 4, .chunk_bytes = 8 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 3, .chunk_bytes = 64 * KIB, .quick = true },
	{ .level = PMRAID_LEVEL_5, .members = 6, .chunk_bytes = 4 * KIB, .unequal = true },
	{ .level = PMRAID_LEVEL_6, .members = 4, .chunk_bytes = 128 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 13, .chunk_bytes = 4 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 6, .chunk_bytes = 32 * KIB },
};

/* One chunk of each member, at the same distance from their data offsets. */
struct row {
	unsigned data_count;
	unsigned slot[PMRAID_MAX_MEMBERS]; /* of each data chunk, then P, then Q */
	unsigned copies;		   /* each is also on the slots that follow */
	unsigned parities;
};

static struct row md_row(const struct shape *shape, uint64_t index)
{
	unsigned n = shape->members;
	unsigned p = n - 1;
	struct row row = { .copies = 1 };

	if (shape->level == PMRAID_LEVEL_1)
		row.copies = n;
	if (shape->level == PMRAID_LEVEL_10)
		row.copies = 2;
	if (shape->level == PMRAID_LEVEL_4 || shape->level == PMRAID_LEVEL_5)
		row.parities = 1;
	if (shape->level == PMRAID_LEVEL_6)
		row.parities = 2;
	if (shape->level == PMRAID_LEVEL_5 || shape->level == PMRAID_LEVEL_6)
		p -= (unsigned)(index % n);
	row.data_count = n / row.copies - row.parities;
	if (!row.data_count)
		fail_test("%u members leave no room for data", n);
	for (unsigned i = 0; i < row.data_count; i++)
		row.slot[i] = row.parities ? (p + row.parities + i) % n : i * row.copies;
	for (unsigned i = 0; i < row.parities; i++)
		row.slot[row.data_count + i] = (p + i) % n;
	return row;
}

static void assert_member_holds(struct fixture *fix, unsigned slot, const void *expected,
				size_t len, uint64_t at)
{
	uint8_t *got = must_alloc(len);

	file_read(fix->members[slot], got, len, member_info(fix->vol, slot).data_offset + at);
	if (memcmp(got, expected, len) != 0)
		fail_test("slot %u holds the wrong %zu bytes at %" PRIu64, slot, len, at);
	free(got);
}

static void check_row(struct fixture *fix, uint64_t index, size_t chunk, uint8_t *parity)
{
	struct row row = md_row(&fix->shape, index);
	unsigned count = row.data_count + row.parities;
	void *chunks[PMRAID_MAX_MEMBERS];

	for (unsigned i = 0; i < count; i++)
		chunks[i] = i < row.data_count ? fix->model + (index * row.data_count + i) * chunk
					       : parity + (i - row.data_count) * chunk;
	if (row.parities)
		assert_int_equal(
			(row.parities == 1 ? xor_gen : pq_gen)((int)count, (int)chunk, chunks), 0);
	for (unsigned i = 0; i < count * row.copies; i++)
		assert_member_holds(fix, row.slot[i / row.copies] + i % row.copies,
				    chunks[i / row.copies], chunk, index * chunk);
}

static void check_linear(struct fixture *fix)
{
	uint64_t start = 0;

	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		uint64_t len = member_info(fix->vol, slot).data_bytes;
		uint64_t tail = len - PIECE_BYTES;

		assert_member_holds(fix, slot, fix->model + start, PIECE_BYTES, 0);
		assert_member_holds(fix, slot, fix->model + start + tail, PIECE_BYTES, tail);
		start += len;
	}
	assert_int_equal(start, fix->size);
}

static void members_hold_the_layout_of_md(void **state)
{
	struct fixture *fix = *state;
	size_t chunk = fix->shape.chunk_bytes ? fix->shape.chunk_bytes : PIECE_BYTES;
	uint64_t row_bytes = chunk * md_row(&fix->shape, 0).data_count;
	uint64_t turn = chunk < MIB ? fix->shape.members + 1 : 2;
	uint64_t rows;
	uint8_t *parity;

	fixture_create(fix);
	rows = fix->size / row_bytes;
	model_write(fix, turn * row_bytes, 0, PMRAID_WRITE_FRESH);
	model_write(fix, turn * row_bytes, fix->size - turn * row_bytes, 0);
	model_run(fix, test_rounds(200));
	if (fix->shape.level == PMRAID_LEVEL_LINEAR) {
		check_linear(fix);
		return;
	}
	assert_int_equal(rows * row_bytes, fix->size);
	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		assert_int_equal(member_info(fix->vol, slot).data_bytes, rows * chunk);
	parity = must_alloc(2 * chunk);
	for (uint64_t i = 0; i < turn; i++) {
		check_row(fix, i, chunk, parity);
		check_row(fix, rows - 1 - i, chunk, parity);
	}
	free(parity);
}

/* Where md keeps a byte: on the slots from @slot on, @at bytes into their data. */
struct place {
	unsigned slot, copies;
	uint64_t at, run;
};

static struct place md_place(struct fixture *fix, uint64_t offset)
{
	uint64_t chunk = fix->shape.chunk_bytes ? fix->shape.chunk_bytes : fix->size;
	unsigned slot = 0;
	uint64_t index;
	struct row row;

	if (fix->shape.level == PMRAID_LEVEL_LINEAR) {
		while (offset >= member_info(fix->vol, slot).data_bytes)
			offset -= member_info(fix->vol, slot++).data_bytes;
		return (struct place){ slot, 1, offset,
				       member_info(fix->vol, slot).data_bytes - offset };
	}
	index = offset / chunk / md_row(&fix->shape, 0).data_count;
	row = md_row(&fix->shape, index);
	return (struct place){ row.slot[offset / chunk - index * row.data_count], row.copies,
			       index * chunk + offset % chunk, chunk - offset % chunk };
}

static void check_extent(struct fixture *fix, uint64_t offset)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct place place = md_place(fix, offset);
	size_t len = place.run < 100 ? place.run : 100;

	assert_ok(pmraid_locate(fix->vol, offset, &extent));
	assert_int_equal(extent.offset, offset);
	assert_in_range(extent.slot, place.slot, place.slot + place.copies - 1);
	/* A mirror's reads may change copy anywhere. */
	assert_in_range(extent.len, place.copies > 1 ? 1 : place.run, place.run);
	if (fix->away & SLOT(extent.slot)) {
		assert_int_equal(place.copies, 1);
		assert_int_equal(extent.node, -1);
		assert_int_equal(extent.node_mask, 0);
		return;
	}
	assert_int_equal(extent.node, member_info(fix->vol, extent.slot).node);
	model_write(fix, len, offset, 0);
	assert_member_holds(fix, extent.slot, fix->model + offset, len, place.at);
}

static void check_extents(struct fixture *fix)
{
	check_extent(fix, 0);
	check_extent(fix, fix->size - 1);
	for (unsigned i = 0; i < test_rounds(200); i++)
		check_extent(fix, rng_below(&fix->rng, fix->size));
}

static void locate_names_the_member_that_holds_the_bytes(void **state)
{
	struct pmraid_extent extent = { .sz = sizeof(extent) };
	struct fixture *fix = *state;

	fixture_create(fix);
	check_extents(fix);
	assert_refused(pmraid_locate(fix->vol, fix->size, &extent), ERANGE);
	if (shape_survives(&fix->shape, SLOT(0))) {
		fixture_take_away(fix, 0);
		check_extents(fix);
	}
}

int main(void)
{
	int failed = RUN_FOR_SHAPES(members_hold_the_layout_of_md, shapes);

	return failed + RUN_FOR_SHAPES(locate_names_the_member_that_holds_the_bytes, shapes);
}
