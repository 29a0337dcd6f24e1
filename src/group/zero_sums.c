/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/zero_sums.h"

#include "group/sector.h"
#include "member/store.h"

bool store_zero_sums(const struct group *group, struct member *member, unsigned position,
		     struct span span, struct pending *pending)
{
	uint64_t sums[4 * BLOCK_BYTES / SUM_BYTES]; /* each store may be a request */
	uint64_t first, count = 0, hashed_len = 0, hash = 0;

	if (!has_sums(group) || !span.len)
		return true;
	first = sector_at(group, span.offset).number;
	memset(sums, 0, sizeof(sums));
	for_each_sector (sector, group, span) {
		if (sector.number - first >= COUNT_OF(sums)) {
			if (!member_try_store(member, sum_offset(group, first), sums,
					      count * SUM_BYTES, pending))
				return false;
			first = sector.number;
		}
		if (sector.span.len != hashed_len)
			hash = sector_hash(group, NULL, zeros, hashed_len = sector.span.len);
		count = sector.number - first + 1;
		sums[count - 1] = htole64(
			sum_of(group, index_at(group, position, sector.span.offset), sector, hash));
	}
	return member_try_store(member, sum_offset(group, first), sums, count * SUM_BYTES, pending);
}
