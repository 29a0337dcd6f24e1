/* SPDX-License-Identifier: BSD-3-Clause */
#include "bridge.h"

#include <cstring>

#include <libpmraid-rocksdb.h>
#include <rocksdb/db.h>
#include <rocksdb/file_system.h>

using namespace rocksdb;

struct fs {
	std::unique_ptr<Env> env;
	rocksdb_env_t *handle;
};

namespace
{

/* A handle of the C API starts with a pointer to its object; that of options, with them. */
template <typename Object, typename Handle> Object *&object_of(Handle *handle)
{
	return *reinterpret_cast<Object **>(handle);
}

char *to_text(const Status &status)
{
	return status.ok() ? nullptr : strdup(status.ToString().c_str());
}

class Watched : public FileSystemWrapper
{
	fs_watch_fn *watch;
	void *arg;

public:
	Watched(const std::shared_ptr<FileSystem> &inner, fs_watch_fn *fn, void *fn_arg)
		: FileSystemWrapper(inner), watch(fn), arg(fn_arg)
	{
	}

	const char *Name() const override
	{
		return "Watched";
	}

	IOStatus NewWritableFile(const std::string &path, const FileOptions &options,
				 std::unique_ptr<FSWritableFile> *file,
				 IODebugContext *debug) override
	{
		watch(arg, FS_CREATE, path.c_str());
		return target()->NewWritableFile(path, options, file, debug);
	}

	IOStatus ReuseWritableFile(const std::string &path, const std::string &old_path,
				   const FileOptions &options,
				   std::unique_ptr<FSWritableFile> *file,
				   IODebugContext *debug) override
	{
		watch(arg, FS_REUSE, path.c_str());
		return target()->ReuseWritableFile(path, old_path, options, file, debug);
	}

	IOStatus RenameFile(const std::string &from, const std::string &to,
			    const IOOptions &options, IODebugContext *debug) override
	{
		watch(arg, FS_RENAME, to.c_str());
		return target()->RenameFile(from, to, options, debug);
	}

	IOStatus DeleteFile(const std::string &path, const IOOptions &options,
			    IODebugContext *debug) override
	{
		watch(arg, FS_DELETE, path.c_str());
		return target()->DeleteFile(path, options, debug);
	}
};

class NoAutoRecovery : public EventListener
{
	void OnErrorRecoveryBegin(BackgroundErrorReason, Status, bool *auto_recovery) override
	{
		*auto_recovery = false;
	}
};

class TableListener : public EventListener
{
	table_watch watch;

	void OnTableFileCreationStarted(const TableFileCreationBriefInfo &info) override
	{
		if (info.reason != TableFileCreationReason::kRecovery)
			watch.begins(watch.arg,
				     info.reason == TableFileCreationReason::kCompaction);
	}

	void OnTableFileCreated(const TableFileCreationInfo &info) override
	{
		if (info.reason != TableFileCreationReason::kRecovery)
			watch.ended(watch.arg, to_text(info.status));
	}

public:
	explicit TableListener(table_watch its_watch) : watch(its_watch)
	{
	}
};

Status list(Env *env, const std::string &dir, const char *suffix, std::vector<std::string> &paths)
{
	const std::string prefix = dir == "/" ? dir : dir + "/";
	std::vector<std::string> names;
	const Status status = env->GetChildren(dir, &names);

	for (const std::string &name : names)
		if (Slice(name).ends_with(suffix))
			paths.push_back(prefix + name);
	return status;
}

} // namespace

char *fs_open(struct fs **fs, const char *uri, fs_watch_fn *watch, void *arg)
{
	std::shared_ptr<FileSystem> files;

	if (char *error = to_text(pmraid_rocksdb::NewFileSystem(uri, &files)))
		return error;
	if (watch)
		files = std::make_shared<Watched>(files, watch, arg);
	/* The default's handle does not own its object, so it can carry ours. */
	*fs = new struct fs({ NewCompositeEnv(files), rocksdb_create_default_env() });
	object_of<Env>((*fs)->handle) = (*fs)->env.get();
	return nullptr;
}

void fs_close(struct fs *fs)
{
	if (fs)
		rocksdb_env_destroy(fs->handle);
	delete fs;
}

rocksdb_env_t *fs_env(struct fs *fs)
{
	return fs->handle;
}

char *fs_free_bytes(struct fs *fs, uint64_t *bytes)
{
	return to_text(fs->env->GetFreeSpace("/", bytes));
}

char *fs_write_file(struct fs *fs, const char *path, uint64_t bytes)
{
	return to_text(WriteStringToFile(fs->env.get(), std::string(bytes, 0), path, true));
}

char *fs_count(struct fs *fs, const char *dir, const char *suffix, unsigned *count)
{
	std::vector<std::string> paths;
	const Status status = list(fs->env.get(), dir, suffix, paths);

	*count = static_cast<unsigned>(paths.size());
	return to_text(status);
}

char *fs_remove(struct fs *fs, const char *dir, const char *suffix)
{
	Env *env = fs->env.get();
	std::vector<std::string> paths, dirs;
	Status status = list(env, dir, suffix, paths);

	while (status.ok() && !paths.empty()) {
		const std::string path = paths.back();
		bool is_dir = false;

		paths.pop_back();
		status = env->IsDirectory(path, &is_dir);
		if (status.ok())
			status = is_dir ? list(env, path, "", paths) : env->DeleteFile(path);
		if (is_dir)
			dirs.push_back(path);
	}
	for (; status.ok() && !dirs.empty(); dirs.pop_back())
		status = env->DeleteDir(dirs.back());
	return to_text(status);
}

void options_watch_tables(rocksdb_options_t *options, struct table_watch watch)
{
	reinterpret_cast<Options *>(options)->listeners.push_back(
		std::make_shared<TableListener>(watch));
}

void options_forbid_auto_recovery(rocksdb_options_t *options)
{
	reinterpret_cast<Options *>(options)->listeners.push_back(
		std::make_shared<NoAutoRecovery>());
}

char *db_resume(rocksdb_t *db)
{
	return to_text(object_of<DB>(db)->Resume());
}
