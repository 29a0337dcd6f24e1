/* SPDX-License-Identifier: BSD-3-Clause */
#include "table.h"

#include <algorithm>

#include "format.h"

namespace pmraid_rocksdb
{
namespace
{

constexpr uint32_t ONLY_THE_LINK = 1, ALL_SLOTS = UINT32_MAX;
static_assert(BLOCK_BYTES / RECORD_BYTES == 32, "a mask has a bit for each slot");

/* A growing file takes as much again as it has, but at most this, and this share of the rest. */
constexpr uint64_t MOST_AHEAD_BYTES = 4 << 20, AHEAD_SHARE = 64;

} // namespace

Table::Table(struct pmraid *handle, uint64_t its_salt, bool writable, Blocks found,
	     const std::vector<Extent> &used)
	: vol(handle), salt(its_salt), refusal(writable ? 0 : EROFS), blocks(std::move(found))
{
	struct pmraid_info info = {};

	info.sz = sizeof(info);
	if (!pmraid_get_info(vol, &info)) {
		page_bytes = std::max(page_bytes, info.page_bytes);
		if (info.level != PMRAID_LEVEL_0 && info.level != PMRAID_LEVEL_LINEAR)
			length_flags = 0;
	}
	for (const Extent &extent : used) {
		give({ size, extent.offset - size });
		size = extent.offset + extent.len;
	}
	for (const auto &[address, mask] : blocks)
		if (mask != ALL_SLOTS)
			with_room.insert(address);
}

Status Table::tidy()
{
	const std::lock_guard guard(mutex);
	Status status;

	for (auto block = blocks.begin(); status.ok() && block != blocks.end();)
		status = drop_if_empty(block++);
	return status;
}

Status Table::may_change() const
{
	switch (refusal.load()) {
	case 0:
		return {};
	case EROFS:
		return { EROFS, "the file system is open only for reading" };
	default:
		return { EIO, "an earlier write of the file system's metadata failed; see 'pmraid "
			      "detail', mend the volume, and open the file system again" };
	}
}

/*
 * A write of metadata that failed may have landed, or land later. Either is a sound state, but only
 * a new open can tell which, and until then any other change could contradict it.
 */
Status Table::stop_unless(int result)
{
	if (!result)
		return {};
	refusal = EIO;
	return { EIO, std::string(pmraid_errormsg()) + "; then open the file system again" };
}

Status Table::commit(const std::vector<Record> &records)
{
	std::vector<char> bytes(records.size() * RECORD_BYTES);
	std::vector<struct pmraid_iov> iov;
	Status status = may_change();

	if (!status.ok())
		return status;
	for (const Record &record : records) {
		char *const at = &bytes[iov.size() * RECORD_BYTES];

		encode_record(salt, record, at);
		iov.push_back({ record.address, at, RECORD_BYTES });
	}
	return stop_unless(pmraid_writev(vol, iov.data(), iov.size(), PMRAID_WRITE_ATOMIC));
}

/*
 * One aligned word is old or new after a crash, with no need of the atomic log. But levels 0 and
 * linear have no write log either: there the next process could see a length that a killed one
 * never made durable, give away the space that it frees, and lose that length in a power cut.
 */
Status Table::commit_length(uint64_t address, uint64_t id, uint64_t length)
{
	const uint64_t word = encode_length(salt, id, length);

	return stop_unless(
		pmraid_write(vol, &word, sizeof(word), address + LENGTH_AT, length_flags));
}

void Table::give(Extent extent)
{
	const uint64_t low =
		std::min(extent.len, RESERVE_END - std::min(extent.offset, RESERVE_END));

	reserve.give({ extent.offset, low });
	space.give({ extent.offset + low, extent.len - low });
}

Status Table::no_space() const
{
	return { ENOSPC, "the volume is full, with " + std::to_string(space.bytes()) + " of " +
				 std::to_string(size) +
				 " bytes free; delete files, or enlarge it with 'pmraid grow'" };
}

void Table::notice_growth()
{
	const uint64_t now = pmraid_size(vol) / UNIT_BYTES * UNIT_BYTES;

	if (now > size) {
		give({ size, now - size });
		size = now;
	}
}

Status Table::commit_link(uint64_t block, uint64_t next)
{
	Record link;

	link.address = block;
	link.kind = Kind::link;
	link.id = salt;
	link.next = next;
	return commit({ link });
}

Status Table::add_block()
{
	std::array<char, BLOCK_BYTES> bytes;

	notice_growth();
	Extent extent = space.take(BLOCK_BYTES, BLOCK_BYTES, 0);

	if (!extent.len)
		extent = reserve.take(BLOCK_BYTES, BLOCK_BYTES, 0);
	if (!extent.len)
		return no_space();
	const auto after = blocks.upper_bound(extent.offset);

	encode_empty_block(salt, extent.offset, after == blocks.end() ? 0 : after->first,
			   bytes.data());
	Status status = io_status(
		pmraid_write(vol, bytes.data(), bytes.size(), extent.offset, PMRAID_WRITE_FRESH));

	if (status.ok())
		status = commit_link(std::prev(after)->first, extent.offset);
	if (!status.ok()) {
		give(extent);
		return status;
	}
	blocks.emplace(extent.offset, ONLY_THE_LINK);
	with_room.insert(extent.offset);
	return {};
}

Status Table::drop_if_empty(Blocks::iterator block)
{
	if (block->second != ONLY_THE_LINK || block == blocks.begin())
		return {};
	const auto after = std::next(block);
	Status status =
		commit_link(std::prev(block)->first, after == blocks.end() ? 0 : after->first);

	if (status.ok()) {
		give({ block->first, BLOCK_BYTES });
		with_room.erase(block->first);
		blocks.erase(block);
	}
	return status;
}

/* If the block cannot be dropped, the next change reports that. */
void Table::release(uint64_t slot)
{
	const auto block = std::prev(blocks.upper_bound(slot));

	block->second &= ~(1U << (slot - block->first) / RECORD_BYTES);
	with_room.insert(block->first);
	(void)drop_if_empty(block);
}

Status Table::take_slots(size_t count, std::vector<uint64_t> *slots)
{
	const std::lock_guard guard(mutex);
	const size_t had = slots->size();
	Status status = may_change();

	while (status.ok() && slots->size() < count) {
		if (with_room.empty()) {
			status = add_block();
			continue;
		}
		const uint64_t block = *with_room.begin();
		uint32_t &mask = blocks[block];
		const auto index = static_cast<unsigned>(__builtin_ctz(~mask));

		slots->push_back(block + index * RECORD_BYTES);
		mask |= 1U << index;
		if (mask == ALL_SLOTS)
			with_room.erase(block);
	}
	for (; !status.ok() && slots->size() > had; slots->pop_back())
		release(slots->back());
	return status;
}

void Table::give_slots(const std::vector<uint64_t> &slots)
{
	const std::lock_guard guard(mutex);

	for (const uint64_t slot : slots)
		release(slot);
}

/*
 * Zeroes what is lost of space that no file counts. Appends alone would leave the end of each
 * file's last unit lost, until the volume's list of lost ranges was full and refused them. If this
 * fails, the next write there says why.
 */
void Table::heal(Extent extent) const
{
	const uint64_t end = extent.offset + extent.len;
	struct pmraid_extent lost = {};

	lost.sz = sizeof(lost);
	for (uint64_t at = extent.offset;
	     !refusal && at < end && !pmraid_next_lost(vol, at, &lost) && lost.offset < end;) {
		const uint64_t start = std::max(at, lost.offset);

		at = std::min(end, lost.offset + lost.len);
		(void)pmraid_zero(vol, at - start, start, PMRAID_WRITE_FRESH);
	}
}

Status Table::take_space(uint64_t capacity, uint64_t end, uint64_t needed, Extent *extent)
{
	const std::lock_guard guard(mutex);

	notice_growth();
	if (needed > space.bytes())
		return no_space();
	const uint64_t ahead =
		std::min({ capacity, MOST_AHEAD_BYTES, space.bytes() / AHEAD_SHARE });
	const uint64_t wanted = round_up(std::max(needed, ahead), UNIT_BYTES);
	/* The pages of a large file are the volume's own pages, and its checksums' sectors. */
	const uint64_t align = wanted >= 4 * page_bytes ? page_bytes : UNIT_BYTES;
	const uint64_t len = round_up(capacity + wanted, align) - capacity;

	*extent = space.take_at(end, len);
	if (!extent->len)
		*extent = space.take(len, align, capacity % align);
	if (!extent->len)
		*extent = space.take_largest();
	heal(*extent);
	return {};
}

void Table::give_space(const std::vector<Extent> &extents)
{
	const std::lock_guard guard(mutex);

	for (const Extent &extent : extents) {
		heal(extent);
		give(extent);
	}
}

Usage Table::usage()
{
	const std::lock_guard guard(mutex);

	notice_growth();
	return { size, space.bytes(), FIRST_BLOCK + blocks.size() * BLOCK_BYTES + reserve.bytes() };
}

} // namespace pmraid_rocksdb
