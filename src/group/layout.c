/* SPDX-License-Identifier: BSD-3-Clause */
/* From a member's bytes back to the group's. */
#include "group/strip.h"

bool group_next_range(const struct group *group, unsigned position, struct span *span,
		      struct range *found)
{
	const struct strips *strips = &group->strips;
	uint64_t row = span->offset >> group->row_shift;
	uint64_t column = span->offset - row_offset(group, row);
	uint64_t end = column + span->len;
	unsigned index = index_at(group, position, span->offset);
	uint64_t from = row_offset(group, index) + column;
	uint64_t len = span->len;

	if (index >= group->data_members)
		return false;
	if (has_strips(group)) {
		uint64_t held = fragment_holds(group, index);
		uint64_t strip = column / strips->fragment_bytes;
		uint64_t skipped = column % strips->fragment_bytes;

		if (skipped >= held) {
			strip++;
			skipped = 0;
		}
		column = min64(strip * strips->fragment_bytes + skipped, end);
		len = strip < strips->per_row ? min64(held - skipped, end - column) : 0;
		from = (strip << strips->page_shift) + index * strips->fragment_bytes + skipped;
	}
	*span = (struct span){ row_offset(group, row) + column + len, end - column - len };
	found->start = row * group->row_bytes + from;
	found->end = found->start + len;
	return len;
}
