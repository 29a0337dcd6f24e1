/* SPDX-License-Identifier: BSD-3-Clause */
#include "file.h"

#include <algorithm>
#include <ctime>
#include <utility>

namespace pmraid_rocksdb
{
namespace
{

/* Gathers extents, and hands them to `submit` 32 at a time. */
template <typename Iov, typename Submit> class Batch
{
public:
	explicit Batch(Submit function) : submit(function)
	{
	}

	int add(Iov extent)
	{
		iov[count++] = extent;
		return count == iov.size() ? finish() : 0;
	}

	int finish()
	{
		return count ? submit(iov.data(), std::exchange(count, 0)) : 0;
	}

private:
	Submit submit;
	std::array<Iov, 32> iov;
	size_t count = 0;
};

} // namespace

File::File(Table &its_table, const Record &record, std::vector<uint64_t> its_slots,
	   const std::vector<Extent> &extents)
	: id(record.id), address(record.address), is_directory(record.kind == Kind::directory),
	  table(its_table), length(record.length), time(record.time), slots(std::move(its_slots))
{
	pieces.reserve(extents.size());
	for (const Extent &extent : extents)
		pieces.push_back({ capacity(), extent });
}

File::~File()
{
	if (links)
		return;
	length = 0;
	trim();
	table.give_slots(slots);
}

uint64_t File::capacity() const
{
	return pieces.empty() ? 0 : pieces.back().start + pieces.back().extent.len;
}

/* Calls visit(offset in the volume, bytes before it, len) until that returns non-zero. */
template <typename Visit> int File::for_each_run(uint64_t offset, uint64_t len, Visit visit) const
{
	auto piece = std::partition_point(pieces.begin(), pieces.end(), [=](const Piece &other) {
		return other.start + other.extent.len <= offset;
	});
	int result = 0;

	for (uint64_t done = 0; !result && done < len; ++piece) {
		const uint64_t skip = offset + done - piece->start;
		const uint64_t run = std::min(len - done, piece->extent.len - skip);

		result = visit(piece->extent.offset + skip, done, run);
		done += run;
	}
	return result;
}

Status File::read(uint64_t offset, char *buf, size_t *len) const
{
	const std::shared_lock guard(shape);
	const uint64_t end = size();

	*len = offset < end ? std::min<uint64_t>(*len, end - offset) : 0;
	return io_status(for_each_run(offset, *len, [&](uint64_t at, uint64_t done, uint64_t run) {
		return pmraid_read(table.volume(), buf + done, run, at);
	}));
}

Status File::read(ReadRequest *requests, size_t count) const
{
	const std::shared_lock guard(shape);
	const uint64_t end = size();
	const auto submit = [&](const struct pmraid_read_iov *iov, size_t extents) {
		return pmraid_readv(table.volume(), iov, extents);
	};
	Batch<struct pmraid_read_iov, decltype(submit)> batch(submit);
	int result = 0;

	for (size_t i = 0; !result && i < count; i++) {
		ReadRequest &request = requests[i];

		request.len = std::min<uint64_t>(request.len, end - std::min(request.offset, end));
		result = for_each_run(request.offset, request.len,
				      [&](uint64_t at, uint64_t done, uint64_t run) {
					      return batch.add({ at, request.buf + done, run });
				      });
	}
	return io_status(result ? result : batch.finish());
}

Status File::put(uint64_t offset, std::string_view data, unsigned flags)
{
	const auto submit = [&](const struct pmraid_iov *iov, size_t count) {
		return count == 1 ? pmraid_write(table.volume(), iov->buf, iov->len, iov->offset,
						 flags)
				  : pmraid_writev(table.volume(), iov, count, flags);
	};
	Batch<struct pmraid_iov, decltype(submit)> batch(submit);
	const int result =
		for_each_run(offset, data.size(), [&](uint64_t at, uint64_t done, uint64_t run) {
			return batch.add({ at, data.data() + done, run });
		});

	return io_status(result ? result : batch.finish());
}

/* The record in slots[@index], with @count pieces. */
Record File::record_of(size_t index, const Piece *first, size_t count, uint64_t next) const
{
	Record record;

	record.address = slots[index];
	record.kind = index ? Kind::more_extents : Kind::file;
	record.count = static_cast<uint32_t>(count);
	record.id = id;
	record.next = next;
	if (!index) {
		record.time = modified();
		record.length = size();
	}
	for (size_t i = 0; i < count; i++)
		record.extents[i] = first[i].extent;
	return record;
}

/*
 * Takes one more extent. The last record is always stored anew, as it may still show space that
 * trim() has given back.
 */
Status File::grow(uint64_t needed)
{
	const size_t last = slots.size() - 1, kept = last * RECORD_EXTENTS;
	std::vector<Piece> tail(pieces.data() + kept, pieces.data() + pieces.size());
	const uint64_t end = tail.empty() ? 0 : tail.back().extent.offset + tail.back().extent.len;
	Extent extent{};
	Status status = table.take_space(capacity(), end, needed, &extent);

	if (!status.ok())
		return status;
	if (extent.offset == end)
		tail.back().extent.len += extent.len;
	else
		tail.push_back({ capacity(), extent });
	if (tail.size() <= RECORD_EXTENTS) {
		status = table.commit({ record_of(last, tail.data(), tail.size(), 0) });
	} else {
		status = table.take_slots(last + 2, &slots);
		if (status.ok())
			status = table.commit(
				{ record_of(last, tail.data(), RECORD_EXTENTS, slots.back()),
				  record_of(last + 1, &tail.back(), 1, 0) });
	}
	if (!status.ok()) {
		table.give_space({ extent });
		return status;
	}
	const std::lock_guard guard(shape);

	pieces.resize(kept);
	pieces.insert(pieces.end(), tail.begin(), tail.end());
	return {};
}

/* Gives back the space and the slots that the length does not need. */
void File::trim()
{
	const uint64_t keep = round_up(size(), UNIT_BYTES);
	std::vector<Extent> extents;
	std::vector<uint64_t> spare;

	{
		/* This also waits for the reads that saw a greater length. */
		const std::lock_guard guard(shape);

		while (capacity() > keep) {
			Extent &last = pieces.back().extent;
			const uint64_t excess = std::min(capacity() - keep, last.len);

			last.len -= excess;
			extents.push_back({ last.offset + last.len, excess });
			if (!last.len)
				pieces.pop_back();
		}
	}
	for (; slots.size() > 1 && (slots.size() - 1) * RECORD_EXTENTS >= pieces.size();
	     slots.pop_back())
		spare.push_back(slots.back());
	table.give_space(extents);
	table.give_slots(spare);
}

void File::touch()
{
	time.store(static_cast<uint64_t>(::time(nullptr)), std::memory_order_relaxed);
	touched = true;
}

/* Adds zeros from the end of the file up to @offset, and then @data. */
Status File::extend(uint64_t offset, std::string_view data)
{
	const uint64_t start = size(), end = offset + data.size();
	Status status;

	if (offset > MAX_FILE_BYTES || data.size() > MAX_FILE_BYTES - offset)
		return { EFBIG, "a file must be smaller than 1 TiB" };
	while (status.ok() && capacity() < end)
		status = grow(end - capacity());
	if (status.ok() && offset > start)
		status = io_status(for_each_run(
			start, offset - start, [&](uint64_t at, uint64_t, uint64_t run) {
				return pmraid_zero(table.volume(), run, at, PMRAID_WRITE_FRESH);
			}));
	if (status.ok())
		status = put(offset, data, PMRAID_WRITE_FRESH);
	if (!status.ok()) {
		trim();
		return status;
	}
	/* The bytes are durable before the length that makes them count. */
	status = table.commit_length(address, id, end);
	if (status.ok())
		length.store(end, std::memory_order_release);
	return status;
}

Status File::append(std::string_view data)
{
	const std::lock_guard guard(writing);
	Status status = table.may_change();

	if (!status.ok() || data.empty())
		return status;
	touch();
	return extend(size(), data);
}

Status File::write(uint64_t offset, std::string_view data)
{
	const std::lock_guard guard(writing);
	const size_t inside = std::min<uint64_t>(data.size(), size() - std::min(offset, size()));
	Status status = table.may_change();

	if (!status.ok() || data.empty())
		return status;
	touch();
	/* The end goes first, so that a write that does not fit changes nothing. */
	if (inside < data.size())
		status = extend(offset + inside, data.substr(inside));
	return status.ok() ? put(offset, data.substr(0, inside), 0) : status;
}

Status File::truncate(uint64_t new_length)
{
	const std::lock_guard guard(writing);
	Status status = table.may_change();

	if (!status.ok() || new_length == size())
		return status;
	touch();
	if (new_length > size())
		return extend(new_length, {});
	status = table.commit_length(address, id, new_length);
	if (status.ok()) {
		length.store(new_length, std::memory_order_release);
		trim();
	}
	return status;
}

Status File::settle()
{
	const std::lock_guard guard(writing);

	if (!std::exchange(touched, false))
		return {};
	trim();
	return table.commit({ record_of(0, pieces.data(), std::min(pieces.size(), RECORD_EXTENTS),
					slots.size() > 1 ? slots[1] : 0) });
}

} // namespace pmraid_rocksdb
