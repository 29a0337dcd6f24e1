/* SPDX-License-Identifier: BSD-3-Clause */
#include "raw_members.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sums.h"

#define LINE_BYTES 64

static bool is_mirror(const struct shape *shape)
{
	return shape->level == PMRAID_LEVEL_1 || shape->level == PMRAID_LEVEL_10;
}

static unsigned mirror_count(const struct shape *shape)
{
	return shape->level == PMRAID_LEVEL_10 ? shape->members / 2 : 1;
}

static void map_member(struct raw_member *member, struct fixture *fix, unsigned slot)
{
	int fd = assert_sys(open(fix->members[slot], O_RDWR | O_CLOEXEC));

	member->base = mmap(NULL, MEMBER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (member->base == MAP_FAILED)
		fail_test("cannot map %s", fix->members[slot]);
	member->data = member->base + member_info(fix->vol, slot).data_offset;
	member->sums = (uint64_t *)(member->base + TABLE_AT);
}

void raw_map(struct raw_members *raw, struct fixture *fix)
{
	const struct shape *shape = &fix->shape;
	uint64_t chunk = shape->chunk_bytes ? shape->chunk_bytes : SECTOR_BYTES;

	raw->fix = fix;
	raw->volume_bytes = mirror_count(shape) * JUDGED_BYTES;
	raw->chunk_bytes = chunk;
	raw->sector_bytes = SECTOR_BYTES;
	if (!is_mirror(shape)) {
		/* md's layout is that of page strips whose page is a whole row. */
		uint64_t row = (shape->members - 1 - (shape->level == PMRAID_LEVEL_6)) * chunk;

		raw->striping = striping_of(shape->level, shape->members, chunk,
					    shape->page_bytes ? shape->page_bytes : row);
		raw->volume_bytes = JUDGED_BYTES / chunk * raw->striping.row_bytes;
		if (shape->page_bytes)
			raw->sector_bytes = raw->striping.fragment_bytes;
	}
	raw->sectors_per_chunk = (chunk + raw->sector_bytes - 1) / raw->sector_bytes;
	raw->sectors = JUDGED_BYTES / chunk * raw->sectors_per_chunk;
	for (unsigned slot = 0; slot < shape->members; slot++)
		map_member(&raw->members[slot], fix, slot);
}

void raw_unmap(struct raw_members *raw)
{
	for (unsigned slot = 0; slot < raw->fix->shape.members; slot++)
		assert_sys(munmap(raw->members[slot].base, MEMBER_BYTES));
}

struct raw_sector raw_sector(const struct raw_members *raw, uint64_t number)
{
	uint64_t column = number % raw->sectors_per_chunk * raw->sector_bytes;
	uint64_t left = raw->chunk_bytes - column;

	return (struct raw_sector){ number / raw->sectors_per_chunk * raw->chunk_bytes + column,
				    left < raw->sector_bytes ? left : raw->sector_bytes };
}

static void judge_chunk(const struct raw_members *raw, unsigned slot, uint64_t row,
			const uint8_t *right)
{
	if (memcmp(raw->members[slot].data + row * raw->chunk_bytes, right, raw->chunk_bytes) != 0)
		fail_test("slot %u has wrong bytes in row %" PRIu64, slot, row);
}

static void judge_copies(const struct raw_members *raw, uint64_t row)
{
	const struct shape *shape = &raw->fix->shape;
	unsigned groups = mirror_count(shape);

	for (unsigned slot = 0; slot < shape->members; slot++) {
		uint64_t group = slot * groups / shape->members;

		judge_chunk(raw, slot, row,
			    raw->fix->model + (row * groups + group) * raw->chunk_bytes);
	}
}

/* The padding of a new volume is zeros, and stays so. */
static void judge_parity_row(const struct raw_members *raw, uint64_t row)
{
	const struct striping *striping = &raw->striping;
	size_t each = raw->chunk_bytes;
	uint8_t *right = must_alloc(striping->members * each);

	for (size_t at = 0; at < striping->data_members * each; at += LINE_BYTES) {
		int64_t offset =
			striping_offset(striping, (unsigned)(at / each), row * each + at % each);

		if (offset >= 0)
			memcpy(right + at, raw->fix->model + offset, LINE_BYTES);
	}
	striping_set_parity(striping, right);
	for (unsigned chunk = 0; chunk < striping->members; chunk++)
		judge_chunk(raw, striping_slot(striping, row, chunk), row, right + chunk * each);
	free(right);
}

void raw_judge(const struct raw_members *raw)
{
	for (uint64_t row = 0; row < JUDGED_BYTES / raw->chunk_bytes; row++)
		(is_mirror(&raw->fix->shape) ? judge_copies : judge_parity_row)(raw, row);
	for (unsigned slot = 0; slot < raw->fix->shape.members; slot++) {
		struct table table = table_of(raw->fix, slot);

		table_check(&table, JUDGED_BYTES, 0);
	}
}
