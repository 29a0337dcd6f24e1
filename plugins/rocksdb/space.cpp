/* SPDX-License-Identifier: BSD-3-Clause */
#include "space.h"

#include <algorithm>

namespace pmraid_rocksdb
{

void Space::insert(Extent run)
{
	if (!run.len)
		return;
	by_offset.emplace(run.offset, run.len);
	by_len.emplace(run.len, run.offset);
	total += run.len;
}

void Space::erase(Extent run)
{
	by_offset.erase(run.offset);
	by_len.erase({ run.len, run.offset });
	total -= run.len;
}

Extent Space::cut(Extent run, uint64_t skip, uint64_t len)
{
	erase(run);
	insert({ run.offset, skip });
	insert({ run.offset + skip + len, run.len - skip - len });
	return { run.offset + skip, len };
}

void Space::give(Extent extent)
{
	if (!extent.len)
		return;
	const uint64_t after = take_at(extent.offset + extent.len, UINT64_MAX).len;
	auto before = by_offset.lower_bound(extent.offset);

	if (before != by_offset.begin()) {
		--before;
		if (before->first + before->second == extent.offset) {
			extent = { before->first, before->second + extent.len };
			erase({ before->first, before->second });
		}
	}
	insert({ extent.offset, extent.len + after });
}

Extent Space::take_at(uint64_t offset, uint64_t len)
{
	const auto run = by_offset.find(offset);

	if (run == by_offset.end())
		return {};
	return cut({ offset, run->second }, 0, std::min(len, run->second));
}

/* The best fit, which leaves long runs whole and uses again the pages that are mapped already. */
Extent Space::take(uint64_t len, uint64_t align, uint64_t phase)
{
	const auto skip_in = [&](auto run) {
		return (phase + align - run->second % align) % align;
	};
	const auto best = by_len.lower_bound({ len, 0 });
	auto run = best;

	if (best == by_len.end())
		return {};
	if (best->first < skip_in(best) + len)
		run = by_len.lower_bound({ len + align - UNIT_BYTES, 0 });
	if (run == by_len.end())
		return cut({ best->second, best->first }, 0, len);
	return cut({ run->second, run->first }, skip_in(run), len);
}

Extent Space::take_largest()
{
	if (by_len.empty())
		return {};
	return take_at(by_len.rbegin()->second, UINT64_MAX);
}

} // namespace pmraid_rocksdb
