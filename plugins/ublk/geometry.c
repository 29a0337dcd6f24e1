/* SPDX-License-Identifier: BSD-3-Clause */
#include "geometry.h"

#include <sys/param.h>

#include "blockdev/blocks.h"

/* Zeroing stores every byte, and holds up its queue meanwhile. */
#define MOST_ZEROING_BYTES (4U << 20)

static uint8_t shift_of(uint64_t power_of_two)
{
	return (uint8_t)__builtin_ctzll(power_of_two);
}

/* The length of a parity row, if rows lie at its multiples all over the volume; else 0. */
static uint64_t regular_row_bytes(struct pmraid *vol)
{
	struct pmraid_zone_info zone = { .sz = sizeof(zone) };
	uint64_t row = 0;

	for (unsigned i = 0; !pmraid_zone_get_info(vol, i, &zone); i++) {
		if (!zone.row_bytes || (row && zone.row_bytes != row) ||
		    zone.offset % zone.row_bytes)
			return 0;
		row = zone.row_bytes;
	}
	return row;
}

uint64_t geometry_sectors(uint64_t size_bytes, const struct geometry_choices *choices)
{
	return (size_bytes - size_bytes % choices->block_bytes) / SECTOR_BYTES;
}

/*
 * Less than a block makes checksums read first, as does less than a page of page strips. In md's
 * layout only a whole row reads nothing, which is of use if ublk can state it and a request hold
 * it.
 */
struct ublk_params geometry_of(struct pmraid *vol, const struct pmraid_info *info,
			       const struct geometry_choices *choices)
{
	uint64_t least = MAX(BLOCK_BYTES, info->page_bytes), best = least;
	uint64_t row = info->page_bytes ? 0 : regular_row_bytes(vol);

	if (row && powerof2(row) && row <= MOST_REQUEST_BYTES) {
		least = info->chunk_bytes;
		best = row;
	}
	return (struct ublk_params){
		.len = sizeof(struct ublk_params),
		.types = UBLK_PARAM_TYPE_BASIC | (choices->readonly ? 0 : UBLK_PARAM_TYPE_DISCARD),
		.basic = {
			/* With no volatile cache, the kernel takes a finished write to be durable. */
			.attrs = choices->readonly ? UBLK_ATTR_READ_ONLY : 0,
			.logical_bs_shift = shift_of(choices->block_bytes),
			.physical_bs_shift = shift_of(BLOCK_BYTES),
			.io_min_shift = shift_of(least),
			.io_opt_shift = shift_of(best),
			.max_sectors = MOST_REQUEST_BYTES / SECTOR_BYTES,
			.dev_sectors = geometry_sectors(info->size_bytes, choices),
		},
		.discard = {
			.discard_granularity = BLOCK_BYTES,
			.max_discard_sectors = choices->discard ? MOST_ZEROING_BYTES / SECTOR_BYTES : 0,
			.max_discard_segments = 1,
			.max_write_zeroes_sectors = MOST_ZEROING_BYTES / SECTOR_BYTES,
		},
	};
}
