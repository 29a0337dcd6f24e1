/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The table of records, and the space that it shares with the files' bytes.
 *
 * The table is a chain of blocks in the order of their addresses. It gains a block when no slot is
 * free, and loses one as soon as all of that block's are. Whoever takes a slot or an extent has it
 * alone, and gives it back only once nothing that is durable and has a name leads to it.
 */
#ifndef ROCKSDB_TABLE_H
#define ROCKSDB_TABLE_H

#include <atomic>
#include <mutex>
#include <vector>

#include "space.h"
#include "status.h"

namespace pmraid_rocksdb
{

/*
 * Space below this is the table's last resort, and no file is given it. RocksDB recovers from an
 * append that finds the volume full, but not from failing to make its next, empty WAL.
 */
constexpr uint64_t RESERVE_END = 64 << 10;

struct Usage {
	uint64_t size_bytes, free_bytes;
	uint64_t table_bytes; /* with the header and the reserve */
};

/* Each block's address, and the mask of its slots that are in use. The link is slot 0. */
using Blocks = std::map<uint64_t, uint32_t>;

class Table
{
public:
	/* @used is all that the blocks and the files take, in order and without overlaps. */
	Table(struct pmraid *handle, uint64_t its_salt, bool writable, Blocks found,
	      const std::vector<Extent> &used);
	/* Drops the blocks that a crash left empty. */
	Status tidy();

	/* Fails if the volume is only read, or if what it holds is no longer known. */
	Status may_change() const;
	/* Stores the records: all or none, and durably. */
	Status commit(const std::vector<Record> &records);
	Status commit_length(uint64_t address, uint64_t id, uint64_t length);

	/* Adds slots to @slots until it has @count, or adds none. */
	Status take_slots(size_t count, std::vector<uint64_t> *slots);
	void give_slots(const std::vector<uint64_t> &slots);

	/*
	 * Space for a file that has @capacity bytes, which end at @end, and needs @needed more. It
	 * may get fewer, or more to grow into.
	 */
	Status take_space(uint64_t capacity, uint64_t end, uint64_t needed, Extent *extent);
	void give_space(const std::vector<Extent> &extents);
	Usage usage();

	struct pmraid *volume() const
	{
		return vol;
	}

private:
	Status stop_unless(int result);
	Status no_space() const;
	void give(Extent extent);
	void heal(Extent extent) const;
	void notice_growth();
	Status commit_link(uint64_t block, uint64_t next);
	Status add_block();
	Status drop_if_empty(Blocks::iterator block);
	void release(uint64_t slot);

	struct pmraid *const vol;
	const uint64_t salt;
	uint64_t page_bytes = BLOCK_BYTES;
	unsigned length_flags = PMRAID_WRITE_ATOMIC;
	std::atomic<int> refusal; /* 0, EROFS or EIO */

	alignas(64) std::mutex mutex; /* guards the rest, which appends seldom need */
	Space space, reserve;	      /* above and below RESERVE_END */
	uint64_t size = 0;
	Blocks blocks;
	std::set<uint64_t> with_room; /* the blocks that have a free slot */
};

} // namespace pmraid_rocksdb

#endif
