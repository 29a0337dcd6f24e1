/* SPDX-License-Identifier: BSD-3-Clause */
#include "sums.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define AT_SEED 152 /* in a superblock */
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t units_in(uint64_t bytes, uint64_t unit)
{
	return (bytes + unit - 1) / unit;
}

struct table table_of(struct fixture *fix, unsigned slot)
{
	struct pmraid_member_info member = member_info(fix->vol, slot);
	struct pmraid_zone_info zone = zone_info(fix->vol, member.zone);
	struct pmraid_info info = volume_info(fix->vol);
	unsigned width = zone.member_count / zone.group_count;
	struct table table = { .path = fix->paths[slot].text,
			       .data_offset = member.data_offset,
			       .data_bytes = member.data_bytes,
			       .position = (slot - zone.first_slot) % width,
			       .group = (slot - zone.first_slot) / width };

	for (unsigned before = 0; before < member.zone; before++)
		table.group += zone_info(fix->vol, before).group_count;
	file_read(table.path, &table.seed, sizeof(table.seed), AT_SEED);
	if (zone.row_bytes)
		table.striping = striping_of(info.level, width, info.chunk_bytes,
					     info.page_bytes ? info.page_bytes : MOST_SECTOR_BYTES);
	if (zone.row_bytes && !info.page_bytes)
		table.striping.fragment_bytes = MOST_SECTOR_BYTES;
	return table;
}

struct sector table_sector(const struct table *table, uint64_t at)
{
	uint64_t chunk = table->striping.members ? table->striping.chunk_bytes : MOST_SECTOR_BYTES;
	uint64_t fragment = table->striping.members ? table->striping.fragment_bytes : chunk;
	uint64_t into = at % chunk % fragment;
	uint64_t start = at - into % MOST_SECTOR_BYTES;
	uint64_t end = least(at - into + fragment, at - at % chunk + chunk);
	uint64_t fragments = at / chunk * units_in(chunk, fragment) + at % chunk / fragment;

	return (struct sector){ start, least(end - start, MOST_SECTOR_BYTES),
				fragments * units_in(fragment, MOST_SECTOR_BYTES) +
					into / MOST_SECTOR_BYTES };
}

static uint64_t chunk_number(const struct table *table, uint64_t at)
{
	const struct striping *striping = &table->striping;
	unsigned chunk = 0;

	while (striping->members &&
	       striping_slot(striping, at / striping->chunk_bytes, chunk) != table->position)
		chunk++;
	return chunk;
}

static uint64_t sum_of(const struct table *table, struct sector sector)
{
	uint64_t place =
		(uint64_t)table->group << 56 | chunk_number(table, sector.at) << 48 | sector.number;
	uint8_t bytes[MOST_SECTOR_BYTES];
	uint64_t low;

	file_read(table->path, bytes, sector.len, table->data_offset + sector.at);
	low = (XXH3_64bits_withSeed(bytes, sector.len, table->seed) ^ place) * GOLDEN >> 32;
	return (low + 1) * GOLDEN >> 32 << 32 | low;
}

void table_check(const struct table *table, uint64_t len, uint64_t at)
{
	for (uint64_t end = at + len; at < end;) {
		struct sector sector = table_sector(table, at);
		uint64_t found;

		file_read(table->path, &found, SUM_BYTES, TABLE_AT + sector.number * SUM_BYTES);
		if (found != sum_of(table, sector))
			fail_test("%s has the wrong sum for the %zu bytes at %" PRIu64, table->path,
				  sector.len, sector.at);
		at = sector.at + sector.len;
	}
}

void table_rewrite(const struct table *table, uint64_t len, uint64_t at)
{
	for (uint64_t end = at + len; at < end;) {
		struct sector sector = table_sector(table, at);
		uint64_t sum = sum_of(table, sector);

		file_write(table->path, &sum, SUM_BYTES, TABLE_AT + sector.number * SUM_BYTES);
		at = sector.at + sector.len;
	}
}
