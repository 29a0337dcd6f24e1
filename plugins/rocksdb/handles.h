/* SPDX-License-Identifier: BSD-3-Clause */
/* An open file as each of RocksDB's kinds of handle. */
#ifndef ROCKSDB_HANDLES_H
#define ROCKSDB_HANDLES_H

#include <rocksdb/file_system.h>

#include <utility>

#include "mount.h"

namespace pmraid_rocksdb
{

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;

/* The codes are those of RocksDB's POSIX file system, on which its recovery from errors relies. */
inline IOStatus convert(const Status &status, const std::string &path)
{
	IOStatus full;

	switch (status.error) {
	case 0:
		return IOStatus::OK();
	case ENOENT:
		return IOStatus::PathNotFound(path, status.message);
	case EUCLEAN:
		return IOStatus::Corruption(path, status.message);
	case ENOSPC:
		full = IOStatus::NoSpace(path, status.message);
		full.SetRetryable(true);
		return full;
	default:
		return IOStatus::IOError(path, status.message);
	}
}

struct Opened {
	/* NOLINTBEGIN(misc-non-private-member-variables-in-classes): plain data */
	std::shared_ptr<Mount> mount; /* outlives the file */
	std::shared_ptr<File> file;
	std::string path;
	/* NOLINTEND(misc-non-private-member-variables-in-classes) */

	IOStatus read(uint64_t offset, size_t len, Slice *result, char *scratch) const
	{
		*result = Slice();
		if (!scratch && len)
			return IOStatus::NotSupported(path, "a file on a volume cannot be mapped; "
							    "turn allow_mmap_reads off");
		const Status status = file->read(offset, scratch, &len);

		if (status.ok())
			*result = Slice(scratch, len);
		return convert(status, path);
	}
};

class SequentialFile : public rocksdb::FSSequentialFile
{
public:
	explicit SequentialFile(Opened what) : opened(std::move(what))
	{
	}

	IOStatus Read(size_t len, const IOOptions &, Slice *result, char *scratch,
		      IODebugContext *) override
	{
		IOStatus status = opened.read(position, len, result, scratch);

		position += result->size();
		return status;
	}

	IOStatus PositionedRead(uint64_t offset, size_t len, const IOOptions &, Slice *result,
				char *scratch, IODebugContext *) override
	{
		return opened.read(offset, len, result, scratch);
	}

	IOStatus Skip(uint64_t len) override
	{
		position += std::min(len, UINT64_MAX - position);
		return IOStatus::OK();
	}

	IOStatus InvalidateCache(size_t, size_t) override
	{
		return IOStatus::OK();
	}

private:
	const Opened opened;
	uint64_t position = 0;
};

/* It has no GetUniqueId(), so RocksDB makes the keys of its caches from ids of its own. */
class RandomAccessFile : public rocksdb::FSRandomAccessFile
{
public:
	explicit RandomAccessFile(Opened what) : opened(std::move(what))
	{
	}

	IOStatus Read(uint64_t offset, size_t len, const IOOptions &, Slice *result, char *scratch,
		      IODebugContext *) const override
	{
		return opened.read(offset, len, result, scratch);
	}

	IOStatus MultiRead(rocksdb::FSReadRequest *requests, size_t count, const IOOptions &,
			   IODebugContext *) override
	{
		for (size_t done = 0; done < count; done += BATCH)
			read_batch(requests + done, std::min(BATCH, count - done));
		return IOStatus::OK();
	}

	/* Any other answer has RocksDB read ahead into a buffer, which only adds a copy. */
	IOStatus Prefetch(uint64_t, size_t, const IOOptions &, IODebugContext *) override
	{
		return IOStatus::OK();
	}

	IOStatus InvalidateCache(size_t, size_t) override
	{
		return IOStatus::OK();
	}

private:
	static constexpr size_t BATCH = 32;

	/* If the batch fails, each request is read alone, so that only those that must do fail. */
	void read_batch(rocksdb::FSReadRequest *requests, size_t count) const
	{
		std::array<ReadRequest, BATCH> batch;
		bool good = true;

		for (size_t i = 0; i < count; i++) {
			batch[i] = { requests[i].offset, requests[i].scratch, requests[i].len };
			good = good && requests[i].scratch;
		}
		good = good && opened.file->read(batch.data(), count).ok();
		for (size_t i = 0; i < count; i++) {
			rocksdb::FSReadRequest &request = requests[i];

			request.result = Slice(request.scratch, batch[i].len);
			request.status = good ? IOStatus::OK()
					      : opened.read(request.offset, request.len,
							    &request.result, request.scratch);
		}
	}

	const Opened opened;
};

/* Every change is durable when it returns, which leaves nothing for a flush or a sync to do. */
template <typename Base> class Writer : public Base
{
public:
	explicit Writer(Opened what) : opened(std::move(what))
	{
	}

	~Writer() override
	{
		if (opened.file)
			(void)opened.file->settle();
	}

	IOStatus Flush(const IOOptions &, IODebugContext *) override
	{
		return IOStatus::OK();
	}

	IOStatus Sync(const IOOptions &, IODebugContext *) override
	{
		return IOStatus::OK();
	}

	IOStatus Close(const IOOptions &, IODebugContext *) override
	{
		const Opened last = std::exchange(opened, { nullptr, nullptr, opened.path });

		if (!last.file)
			return IOStatus::OK();
		final_size = last.file->size();
		return convert(last.file->settle(), last.path);
	}

protected:
	IOStatus closed() const
	{
		return IOStatus::IOError(opened.path, "the file is closed");
	}

	/* NOLINTBEGIN(misc-non-private-member-variables-in-classes): for the two kinds */
	Opened opened; /* with only the path after the close */
	uint64_t final_size = 0;
	/* NOLINTEND(misc-non-private-member-variables-in-classes) */
};

class WritableFile : public Writer<rocksdb::FSWritableFile>
{
public:
	using FSWritableFile::Append;
	using Writer::Writer;

	IOStatus Append(const Slice &data, const IOOptions &, IODebugContext *) override
	{
		return opened.file ? convert(opened.file->append(data.ToStringView()), opened.path)
				   : closed();
	}

	IOStatus Truncate(uint64_t size, const IOOptions &, IODebugContext *) override
	{
		return opened.file ? convert(opened.file->truncate(size), opened.path) : closed();
	}

	uint64_t GetFileSize(const IOOptions &, IODebugContext *) override
	{
		return opened.file ? opened.file->size() : final_size;
	}

	bool IsSyncThreadSafe() const override
	{
		return true;
	}

	IOStatus InvalidateCache(size_t, size_t) override
	{
		return IOStatus::OK();
	}
};

class RandomRWFile : public Writer<rocksdb::FSRandomRWFile>
{
public:
	using Writer::Writer;

	IOStatus Write(uint64_t offset, const Slice &data, const IOOptions &,
		       IODebugContext *) override
	{
		return opened.file ? convert(opened.file->write(offset, data.ToStringView()),
					     opened.path)
				   : closed();
	}

	IOStatus Read(uint64_t offset, size_t len, const IOOptions &, Slice *result, char *scratch,
		      IODebugContext *) const override
	{
		return opened.file ? opened.read(offset, len, result, scratch) : closed();
	}
};

class Directory : public rocksdb::FSDirectory
{
public:
	IOStatus Fsync(const IOOptions &, IODebugContext *) override
	{
		return IOStatus::OK();
	}

	IOStatus Close(const IOOptions &, IODebugContext *) override
	{
		return IOStatus::OK();
	}
};

struct Lock : rocksdb::FileLock {
	std::shared_ptr<Mount> mount; /* outlives the lock */
	std::shared_ptr<void> held;
};

} // namespace pmraid_rocksdb

#endif
