// SPDX-License-Identifier: BSD-3-Clause
#include "layout.h"

#include "workload.h"

#define CHECKSUM_BYTES 8

const struct layout layouts[LAYOUT_COUNT] = {
	{ .level = PMRAID_LEVEL_0, .members = 4, .data_members = 4 },
	{ .level = PMRAID_LEVEL_LINEAR, .members = 4, .data_members = 4 },
	{ .level = PMRAID_LEVEL_1, .members = 2, .data_members = 1 },
	{ .level = PMRAID_LEVEL_4, .members = 5, .data_members = 4, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_5, .members = 5, .data_members = 4, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_6, .members = 6, .data_members = 4, .chunk_bytes = 64 * KIB },
	{ .level = PMRAID_LEVEL_10, .members = 4, .data_members = 2 },
};

struct layout layout_of(enum pmraid_level level, unsigned members)
{
	struct layout layout = layouts[0];
	unsigned redundant;

	for (unsigned i = 0; i < LAYOUT_COUNT; i++)
		if (layouts[i].level == level)
			layout = layouts[i];
	if (!members)
		return layout;
	if (level == PMRAID_LEVEL_1)
		redundant = members - 1;
	else if (level == PMRAID_LEVEL_10)
		redundant = members / 2;
	else
		redundant = layout.members - layout.data_members;
	layout.members = members;
	/* Too few members are for pmraid_create() to refuse. */
	layout.data_members = members > redundant ? members - redundant : 1;
	return layout;
}

uint64_t layout_share_bytes(const struct layout *layout, uint64_t volume_bytes)
{
	uint64_t line_of_each = 64 * (uint64_t)layout->data_members;
	uint64_t share = volume_bytes / layout->data_members, summed_bytes = 4 * KIB;

	if (layout->page_bytes) {
		uint64_t fragment_bytes =
			(layout->page_bytes + line_of_each - 1) / line_of_each * 64;
		uint64_t row_bytes = layout->chunk_bytes / fragment_bytes * layout->page_bytes;

		share = volume_bytes / (row_bytes - row_bytes % (4 * KIB)) * layout->chunk_bytes;
		if (fragment_bytes < summed_bytes)
			summed_bytes = fragment_bytes;
	}
	return share + (layout->checksums ? share / summed_bytes * CHECKSUM_BYTES : 0);
}

unsigned layout_first_slot(const struct layout *layout, uint64_t offset)
{
	struct place place = layout_place(layout, offset);

	return layout->page_bytes ? (place.parity_slot + 1) % layout->members : place.slot;
}

bool layout_is_lost(const struct layout *layout, uint64_t offset)
{
	struct place place = layout_place(layout, offset);

	return layout->page_bytes ? place.parity_slot != LOST_SLOT : place.slot == LOST_SLOT;
}
