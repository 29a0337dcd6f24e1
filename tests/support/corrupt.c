/* SPDX-License-Identifier: BSD-3-Clause */
#include "corrupt.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define LINE_BYTES 64

struct site site_of(struct fixture *fix, uint64_t offset)
{
	struct place place = place_of(fix, offset);
	struct table table = table_of(fix, place.slot);
	struct site site = { .slot = place.slot,
			     .guards = place.guards,
			     .group = table.striping.members ? SLOT(table.striping.members) - 1
							     : place.guards | SLOT(place.slot) };
	uint64_t at = place.at - table.data_offset;
	uint64_t run = PAGE_BYTES;

	if (fix->shape.page_bytes) {
		struct striped_byte byte = striping_find(&table.striping, offset);

		at = byte.at;
		run = byte.run;
	}
	site.sector = table_sector(&table, at);
	site.offset = offset - (at - site.sector.at);
	run += at - site.sector.at;
	site.len = run < site.sector.len ? run : site.sector.len;
	return site;
}

struct site random_site(struct fixture *fix)
{
	return site_of(fix, rng_below(&fix->rng, FILLED_BYTES / 2));
}

enum corruption corruption_before(struct fixture *fix, enum corruption end)
{
	return (enum corruption)rng_below(&fix->rng, end);
}

static uint64_t sum_at(struct sector sector)
{
	return TABLE_AT + sector.number * SUM_BYTES;
}

static void load(struct sector_copy *copy)
{
	file_read(copy->table.path, copy->bytes, copy->sector.len,
		  copy->table.data_offset + copy->sector.at);
	file_read(copy->table.path, &copy->sum, SUM_BYTES, sum_at(copy->sector));
}

static void store(const struct sector_copy *copy)
{
	file_write(copy->table.path, copy->bytes, copy->sector.len,
		   copy->table.data_offset + copy->sector.at);
	file_write(copy->table.path, &copy->sum, SUM_BYTES, sum_at(copy->sector));
}

struct sector_copy copy_sector(struct fixture *fix, unsigned slot, struct sector sector)
{
	struct sector_copy copy = { .table = table_of(fix, slot), .sector = sector };

	load(&copy);
	return copy;
}

void assert_sector_is(const struct sector_copy *copy)
{
	struct sector_copy now = *copy;

	load(&now);
	if (now.sum != copy->sum || memcmp(now.bytes, copy->bytes, copy->sector.len) != 0)
		fail_test("%s has other %s in the sector at %" PRIu64, copy->table.path,
			  now.sum != copy->sum ? "sums" : "bytes", copy->sector.at);
}

/* The sector in the same column of the next row. */
static struct sector_copy neighbour_of(struct fixture *fix, unsigned slot,
				       const struct sector_copy *own)
{
	return copy_sector(fix, slot, table_sector(&own->table, own->sector.at + TEST_CHUNK_BYTES));
}

/* Not a copy in the same mirror: one that is behind would look like a write that was lost whole. */
static struct sector_copy foreigner_of(struct fixture *fix, unsigned slot,
				       const struct sector_copy *own)
{
	for (unsigned other = 0; other < fix->shape.members; other++) {
		struct sector_copy copy = copy_sector(fix, other, own->sector);

		if ((own->table.striping.members || copy.table.group != own->table.group) &&
		    memcmp(copy.bytes, own->bytes, own->sector.len) != 0)
			return copy;
	}
	return neighbour_of(fix, slot, own);
}

struct sector_copy corrupt(struct fixture *fix, unsigned slot, const struct site *site,
			   enum corruption kind)
{
	struct sector_copy source = copy_sector(fix, slot, site->sector);
	struct sector_copy right = source;
	struct sector_copy wrong;
	size_t len = site->sector.len;

	if (kind == LOST_DATA_WRITE || kind == LOST_SUM_WRITE) {
		model_write(fix, site->len, site->offset, 0);
		load(&right);
	} else if (kind == MISPLACED || kind == MISPLACED_WITH_SUM) {
		source = neighbour_of(fix, slot, &right);
	} else if (kind == FOREIGN_WITH_SUM) {
		source = foreigner_of(fix, slot, &right);
	} else if (kind == ZEROED || kind == ZEROED_SUM) {
		memset(source.bytes, 0, len);
		source.sum = 0;
	} else {
		source.bytes[rng_below(&fix->rng, len)] ^= 1U << rng_below(&fix->rng, 8);
		source.sum ^= UINT64_C(1) << rng_below(&fix->rng, 64);
	}
	wrong = right;
	if (kind != FLIPPED_SUM && kind != ZEROED_SUM && kind != LOST_SUM_WRITE)
		memcpy(wrong.bytes, source.bytes, len);
	if (kind != FLIPPED_BIT && kind != ZEROED && kind != MISPLACED && kind != LOST_DATA_WRITE)
		wrong.sum = source.sum;
	store(&wrong);
	fix->corrupted = true;
	return right;
}

void flip_bit(struct fixture *fix, uint64_t slots, struct sector sector, size_t byte)
{
	for_each_bit (slot, slots) {
		struct sector_copy copy = copy_sector(fix, slot, sector);

		copy.bytes[byte] ^= 4;
		store(&copy);
	}
	fix->corrupted = true;
}

void fill_tables(struct fixture *fix, uint64_t slots, uint8_t byte)
{
	size_t len = volume_info(fix->vol).checksum_bytes;
	void *bytes = memset(must_alloc(len), byte, len);

	for_each_bit (slot, slots)
		file_write(fix->paths[slot].text, bytes, len, TABLE_AT);
	free(bytes);
	fix->corrupted = true;
}

void assert_errors(struct fixture *fix, uint64_t slots, uint64_t count)
{
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		uint64_t found = member_info(fix->vol, slot).checksum_errors;
		uint64_t expected = slots & SLOT(slot) ? count : 0;

		if (found != expected)
			fail_test("slot %u has counted %" PRIu64 " errors, not %" PRIu64, slot,
				  found, expected);
	}
}

static bool is_readable(struct fixture *fix, size_t len, uint64_t offset)
{
	uint8_t bytes[PAGE_BYTES];
	int result = pmraid_read(fix->vol, bytes, len, offset);

	if (result)
		assert_refused(result, EIO);
	else
		model_compare(fix, bytes, len, offset);
	return !result;
}

uint64_t count_unreadable(struct fixture *fix, uint64_t len, uint64_t offset)
{
	uint64_t unreadable = 0;

	for (uint64_t done = 0; done < len; done += PAGE_BYTES) {
		size_t part = len - done < PAGE_BYTES ? len - done : PAGE_BYTES;

		if (is_readable(fix, part, offset + done))
			continue;
		for (size_t at = 0; at < part; at += LINE_BYTES)
			unreadable +=
				is_readable(fix, LINE_BYTES, offset + done + at) ? 0 : LINE_BYTES;
	}
	return unreadable;
}

void assert_never_wrong(struct fixture *fix)
{
	uint64_t away = fix->away;
	uint64_t out = away;

	for (unsigned slot = 0; slot < fix->shape.members; slot++)
		out |= member_info(fix->vol, slot).state == PMRAID_MEMBER_ACTIVE ? 0 : SLOT(slot);
	/* Read-only handles go first, as they mend nothing. */
	for (unsigned slot = 0; slot < fix->shape.members; slot++) {
		if (out & SLOT(slot) || !shape_survives(&fix->shape, out | SLOT(slot)))
			continue;
		fix->away = away | SLOT(slot);
		fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
		count_unreadable(fix, FILLED_BYTES, 0);
	}
	fix->away = away;
	fixture_open(fix, PMRAID_OPEN_READONLY | PMRAID_OPEN_DEGRADED);
	count_unreadable(fix, FILLED_BYTES, 0);
	fixture_close(fix);
}
