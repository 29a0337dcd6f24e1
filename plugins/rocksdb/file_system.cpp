/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The store as a rocksdb::FileSystem. No other source file has RocksDB's headers, which are slow.
 */
#include <rocksdb/utilities/object_registry.h>

#include "handles.h"
#include "libpmraid-rocksdb.h"
#include "logger.h"

namespace pmraid_rocksdb
{
namespace
{

using rocksdb::FileOptions;
using std::string;

class VolumeFileSystem : public rocksdb::FileSystem
{
public:
	VolumeFileSystem(std::shared_ptr<Mount> shared, bool may_write)
		: mount(std::move(shared)), store(*mount->store), writable(may_write)
	{
	}

	static const char *kClassName()
	{
		return "PmraidFileSystem";
	}

	const char *Name() const override
	{
		return kClassName();
	}

	struct pmraid *volume() const
	{
		mount->lent = true;
		return mount->vol;
	}

	IOStatus NewSequentialFile(const string &path, const FileOptions &,
				   std::unique_ptr<rocksdb::FSSequentialFile> *result,
				   IODebugContext *) override
	{
		return open<SequentialFile>(path, Open::existing, result);
	}

	IOStatus NewRandomAccessFile(const string &path, const FileOptions &,
				     std::unique_ptr<rocksdb::FSRandomAccessFile> *result,
				     IODebugContext *) override
	{
		return open<RandomAccessFile>(path, Open::existing, result);
	}

	IOStatus NewWritableFile(const string &path, const FileOptions &,
				 std::unique_ptr<rocksdb::FSWritableFile> *result,
				 IODebugContext *) override
	{
		return writable ? open<WritableFile>(path, Open::anew, result) : read_only(path);
	}

	IOStatus ReopenWritableFile(const string &path, const FileOptions &,
				    std::unique_ptr<rocksdb::FSWritableFile> *result,
				    IODebugContext *) override
	{
		return writable ? open<WritableFile>(path, Open::or_create, result)
				: read_only(path);
	}

	/*
	 * Old space is no faster than new. The old file goes first, so that no crash leaves its
	 * records under the new name.
	 */
	IOStatus ReuseWritableFile(const string &path, const string &old_path,
				   const FileOptions &options,
				   std::unique_ptr<rocksdb::FSWritableFile> *result,
				   IODebugContext *debug) override
	{
		const IOStatus status = DeleteFile(old_path, options.io_options, debug);

		return status.ok() ? NewWritableFile(path, options, result, debug) : status;
	}

	IOStatus NewRandomRWFile(const string &path, const FileOptions &,
				 std::unique_ptr<rocksdb::FSRandomRWFile> *result,
				 IODebugContext *) override
	{
		return writable ? open<RandomRWFile>(path, Open::existing, result)
				: read_only(path);
	}

	IOStatus NewLogger(const string &path, const IOOptions &,
			   std::shared_ptr<rocksdb::Logger> *result, IODebugContext *) override
	{
		return writable ? open<InfoLog>(path, Open::anew, result) : read_only(path);
	}

	IOStatus NewDirectory(const string &path, const IOOptions &,
			      std::unique_ptr<rocksdb::FSDirectory> *result,
			      IODebugContext *) override
	{
		IOStatus status = check_directory(path);

		result->reset(status.ok() ? new Directory : nullptr);
		return status;
	}

	IOStatus FileExists(const string &path, const IOOptions &, IODebugContext *) override
	{
		Attributes found;

		return convert_search(store.stat(path, &found), path);
	}

	IOStatus GetChildren(const string &path, const IOOptions &, std::vector<string> *result,
			     IODebugContext *) override
	{
		std::vector<Attributes> children;
		const Status status = store.list(path, &children);

		result->clear();
		for (Attributes &child : children)
			result->push_back(std::move(child.name));
		return convert_search(status, path);
	}

	IOStatus GetChildrenFileAttributes(const string &path, const IOOptions &,
					   std::vector<rocksdb::FileAttributes> *result,
					   IODebugContext *) override
	{
		std::vector<Attributes> children;
		const Status status = store.list(path, &children);

		result->clear();
		for (Attributes &child : children)
			result->push_back({ std::move(child.name), child.size });
		return convert_search(status, path);
	}

	IOStatus DeleteFile(const string &path, const IOOptions &, IODebugContext *) override
	{
		return writable ? convert(store.remove_file(path), path) : read_only(path);
	}

	IOStatus Truncate(const string &path, size_t size, const IOOptions &options,
			  IODebugContext *debug) override
	{
		std::unique_ptr<rocksdb::FSWritableFile> file;
		IOStatus status = writable ? open<WritableFile>(path, Open::existing, &file)
					   : read_only(path);

		if (status.ok())
			status = file->Truncate(size, options, debug);
		return status.ok() ? file->Close(options, debug) : status;
	}

	IOStatus CreateDir(const string &path, const IOOptions &, IODebugContext *) override
	{
		return writable ? convert(store.make_directory(path), path) : read_only(path);
	}

	/* It makes the parents too: a new volume has none, and no mkdir can reach it. */
	IOStatus CreateDirIfMissing(const string &path, const IOOptions &,
				    IODebugContext *) override
	{
		const string whole = absolute_path(path);

		if (check_directory(path).ok())
			return IOStatus::OK();
		if (!writable)
			return read_only(path);
		for (size_t end = 0; end != string::npos;) {
			end = whole.find('/', end + 1);
			const Status status = store.make_directory(whole.substr(0, end));

			if (!status.ok() && status.error != EEXIST)
				return convert(status, path);
		}
		return check_directory(path);
	}

	IOStatus DeleteDir(const string &path, const IOOptions &, IODebugContext *) override
	{
		return writable ? convert(store.remove_directory(path), path) : read_only(path);
	}

	IOStatus GetFileSize(const string &path, const IOOptions &, uint64_t *size,
			     IODebugContext *) override
	{
		return get(path, &Attributes::size, size);
	}

	IOStatus GetFileModificationTime(const string &path, const IOOptions &, uint64_t *time,
					 IODebugContext *) override
	{
		return get(path, &Attributes::modified, time);
	}

	IOStatus NumFileLinks(const string &path, const IOOptions &, uint64_t *count,
			      IODebugContext *) override
	{
		return get(path, &Attributes::links, count);
	}

	IOStatus IsDirectory(const string &path, const IOOptions &, bool *result,
			     IODebugContext *) override
	{
		bool unwanted;

		return get(path, &Attributes::is_directory, result ? result : &unwanted);
	}

	IOStatus AreFilesSame(const string &first, const string &second, const IOOptions &,
			      bool *same, IODebugContext *) override
	{
		uint64_t one = 0, other = 0;
		IOStatus status = get(first, &Attributes::id, &one);

		if (status.ok())
			status = get(second, &Attributes::id, &other);
		*same = status.ok() && one == other;
		return status;
	}

	IOStatus RenameFile(const string &from, const string &to, const IOOptions &,
			    IODebugContext *) override
	{
		if (!writable)
			return read_only(from);
		return convert(store.rename(from, to), from + " to " + to);
	}

	IOStatus LinkFile(const string &from, const string &to, const IOOptions &,
			  IODebugContext *) override
	{
		if (!writable)
			return read_only(to);
		return convert(store.link(from, to), from + " to " + to);
	}

	/* The volume's own lock keeps other processes out, so this one is only in memory. */
	IOStatus LockFile(const string &path, const IOOptions &, rocksdb::FileLock **result,
			  IODebugContext *) override
	{
		*result = nullptr;
		if (!writable)
			return read_only(path);
		auto lock = std::make_unique<Lock>();
		IOStatus status = convert(store.lock_file(path, &lock->held), path);

		lock->mount = mount;
		*result = status.ok() ? lock.release() : nullptr;
		return status;
	}

	IOStatus UnlockFile(rocksdb::FileLock *lock, const IOOptions &, IODebugContext *) override
	{
		delete lock;
		return IOStatus::OK();
	}

	IOStatus GetTestDirectory(const IOOptions &options, string *path,
				  IODebugContext *debug) override
	{
		*path = "/rocksdbtest";
		return CreateDirIfMissing(*path, options, debug);
	}

	IOStatus GetAbsolutePath(const string &path, const IOOptions &, string *result,
				 IODebugContext *) override
	{
		*result = absolute_path(path);
		return IOStatus::OK();
	}

	IOStatus GetFreeSpace(const string &path, const IOOptions &, uint64_t *bytes,
			      IODebugContext *) override
	{
		Usage usage = {};
		const Status status = store.usage(&usage);

		*bytes = usage.free_bytes;
		return convert(status, path);
	}

private:
	static IOStatus read_only(const string &path)
	{
		return IOStatus::IOError(path,
					 "the file system is open only for reading; to change "
					 "it, leave readonly=1 and salvage=1 out of the URI");
	}

	/* For the calls of which RocksDB expects NotFound. */
	static IOStatus convert_search(const Status &status, const string &path)
	{
		if (status.error == ENOENT || status.error == ENOTDIR ||
		    status.error == ENAMETOOLONG)
			return IOStatus::NotFound(path, status.message);
		return convert(status, path);
	}

	template <typename Handle, typename Pointer>
	IOStatus open(const string &path, Open how, Pointer *result)
	{
		Opened opened = { mount, nullptr, path };
		const Status status = store.open_file(path, how, &opened.file);

		*result = status.ok() ? std::make_unique<Handle>(std::move(opened)) : nullptr;
		return convert(status, path);
	}

	template <typename Value>
	IOStatus get(const string &path, Value Attributes::*field, Value *value)
	{
		Attributes found = {};
		const Status status = store.stat(path, &found);

		*value = found.*field;
		return convert(status, path);
	}

	IOStatus check_directory(const string &path)
	{
		bool is_directory;
		const IOStatus status = get(path, &Attributes::is_directory, &is_directory);

		return status.ok() && !is_directory ? IOStatus::IOError(path, "Not a directory")
						    : status;
	}

	const std::shared_ptr<Mount> mount;
	Store &store;
	const bool writable; /* another user of the store may write, though this one may not */
};

Status open_uri(const string &uri, std::unique_ptr<rocksdb::FileSystem> *result)
{
	std::shared_ptr<Mount> shared;
	Request request;
	Status status = parse_uri(uri, &request);

	if (status.ok())
		status = mount(request, &shared);
	if (status.ok())
		*result = std::make_unique<VolumeFileSystem>(shared, request.mode == Mode::write);
	return status;
}

/* Without a message RocksDB would pass over the failure, and its tools then crash. */
rocksdb::FileSystem *make(const string &uri, std::unique_ptr<rocksdb::FileSystem> *guard,
			  string *message)
{
	const Status status = open_uri(uri, guard);

	*message = status.message;
	return status.ok() ? guard->get() : nullptr;
}

/* RocksDB passes over an --env_uri that it does not know, and writes to the kernel's files. */
rocksdb::Env *make_env(const string &uri, std::unique_ptr<rocksdb::Env> *guard, string *message)
{
	std::unique_ptr<rocksdb::FileSystem> fs;

	if (!make(uri, &fs, message))
		return nullptr;
	*guard = rocksdb::NewCompositeEnv(std::move(fs));
	return guard->get();
}

__attribute__((constructor)) void register_scheme()
{
	const auto pattern =
		rocksdb::ObjectLibrary::PatternEntry("pmraid", false).AddSeparator("://", false);

	rocksdb::ObjectLibrary::Default()->AddFactory<rocksdb::FileSystem>(pattern, make);
	rocksdb::ObjectLibrary::Default()->AddFactory<rocksdb::Env>(pattern, make_env);
}

} // namespace

rocksdb::Status NewFileSystem(const string &uri, std::shared_ptr<rocksdb::FileSystem> *result)
{
	std::unique_ptr<rocksdb::FileSystem> made;
	const Status status = open_uri(uri, &made);

	if (status.error == EINVAL || status.error == EEXIST)
		return rocksdb::Status::InvalidArgument(uri, status.message);
	if (status.error == ENOTSUP)
		return rocksdb::Status::NotSupported(uri, status.message);
	if (status.ok())
		*result = std::move(made);
	return convert(status, uri);
}

struct pmraid *GetVolume(const rocksdb::FileSystem &fs)
{
	const auto *const ours = fs.CheckedCast<VolumeFileSystem>();

	return ours ? ours->volume() : nullptr;
}

} // namespace pmraid_rocksdb
