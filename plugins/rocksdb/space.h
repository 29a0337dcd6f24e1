/* SPDX-License-Identifier: BSD-3-Clause */
/* The free space. It is never stored: each open works it out, so a crash can leak none. */
#ifndef ROCKSDB_SPACE_H
#define ROCKSDB_SPACE_H

#include <map>
#include <set>

#include "layout.h"

namespace pmraid_rocksdb
{

/* All offsets and lengths are multiples of UNIT_BYTES. A `len` of 0 means that there is none. */
class Space
{
public:
	void give(Extent extent);
	/* Up to @len bytes that start at @offset. */
	Extent take_at(uint64_t offset, uint64_t len);
	/* Exactly @len bytes; if there is room to choose, at @phase past a multiple of @align. */
	Extent take(uint64_t len, uint64_t align, uint64_t phase);
	Extent take_largest();

	uint64_t bytes() const
	{
		return total;
	}

private:
	Extent cut(Extent run, uint64_t skip, uint64_t len);
	void insert(Extent run);
	void erase(Extent run);

	std::map<uint64_t, uint64_t> by_offset;		/* to the length */
	std::set<std::pair<uint64_t, uint64_t>> by_len; /* and then by offset */
	uint64_t total = 0;
};

} // namespace pmraid_rocksdb

#endif
