/* SPDX-License-Identifier: BSD-3-Clause */
#include "copy.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

namespace pmraid_rocksdb
{
namespace
{

constexpr size_t STEP_BYTES = 1 << 20;

using Stream = std::unique_ptr<FILE, int (*)(FILE *)>;

Status from_errno(const std::string &path)
{
	const int error = errno;

	return about(path, { error, std::generic_category().message(error) });
}

Status taken(const std::string &path, bool is_partial)
{
	return about(path, { EEXIST,
			     is_partial ? "it exists, as after a copy that was cut short; remove it"
					: "it exists; remove it, or give another name" });
}

/* A failure to read the volume goes to @unread. */
Status copy_file_out(Store &store, const std::string &from, const std::string &to,
		     const Proceed &proceed, Status *unread)
{
	std::shared_ptr<File> file;
	Status status = about(from, store.open_file(from, Open::existing, &file));

	if (!status.ok())
		return status;
	std::vector<char> bytes(std::min<uint64_t>(STEP_BYTES, file->size()));
	const Stream out(fopen(to.c_str(), "wxe"), fclose);

	if (!out)
		return from_errno(to);
	for (uint64_t at = 0; status.ok() && unread->ok() && at < file->size(); at += STEP_BYTES) {
		size_t len = bytes.size();

		*unread = about(from, file->read(at, bytes.data(), &len));
		if (unread->ok())
			status = fwrite(bytes.data(), 1, len, out.get()) == len ? proceed()
										: from_errno(to);
	}
	if (status.ok() && fflush(out.get()))
		status = from_errno(to);
	if (!status.ok() || !unread->ok())
		unlink(to.c_str());
	return status;
}

Status sync_file_system(const std::string &path)
{
	const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return from_errno(path);
	Status status = syncfs(fd) ? from_errno(path) : Status{};

	close(fd);
	return status;
}

Status copy_file_in(Store &store, const std::string &from, const std::string &to,
		    const Proceed &proceed)
{
	std::vector<char> bytes(STEP_BYTES);
	std::shared_ptr<File> file;
	const Stream in(fopen(from.c_str(), "re"), fclose);

	if (!in)
		return from_errno(from);
	Status status = store.open_file(to, Open::anew, &file);

	while (status.ok() && !feof(in.get())) {
		const size_t len = fread(bytes.data(), 1, bytes.size(), in.get());

		if (ferror(in.get()))
			return from_errno(from);
		status = proceed();
		if (!status.ok())
			return status;
		status = file->append({ bytes.data(), len });
	}
	return about(from, status.ok() ? file->settle() : status);
}

/* Copies a file, or makes a directory and adds its children to @waiting. */
Status copy_entry_in(Store &store, const std::string &from, const std::string &to,
		     const std::string &below, const Proceed &proceed,
		     std::vector<std::string> *waiting)
{
	const std::string path = from + below;
	struct stat kind;

	if (below.empty() ? stat(path.c_str(), &kind) : lstat(path.c_str(), &kind))
		return from_errno(path);
	if (S_ISREG(kind.st_mode))
		return copy_file_in(store, path, to + below, proceed);
	if (!S_ISDIR(kind.st_mode))
		return about(path, { EINVAL, "only plain files and directories can be copied" });
	const std::unique_ptr<DIR, int (*)(DIR *)> directory(opendir(path.c_str()), closedir);

	if (!directory)
		return from_errno(path);
	for (;;) {
		errno = 0;
		const struct dirent *const entry = readdir(directory.get());

		if (!entry)
			break;
		const std::string name = entry->d_name;

		if (name != "." && name != "..")
			waiting->push_back(std::string(below).append("/").append(name));
	}
	return errno ? from_errno(path) : about(path, store.make_directory(to + below));
}

} // namespace

Status about(const std::string &path, Status status)
{
	if (!status.ok())
		status.message.insert(0, path + ": ");
	return status;
}

Status walk(Store &store, const std::string &path, std::vector<Attributes> *found)
{
	std::vector<Attributes> waiting(1), children;
	Status status = store.stat(path, waiting.data());

	waiting[0].name = absolute_path(path);
	while (status.ok() && !waiting.empty()) {
		found->push_back(std::move(waiting.back()));
		waiting.pop_back();
		if (!found->back().is_directory)
			continue;
		const std::string &parent = found->back().name;

		status = store.list(parent, &children);
		for (Attributes &child : children)
			child.name.insert(0, parent == "/" ? parent : parent + "/");
		waiting.insert(waiting.end(), children.rbegin(), children.rend());
	}
	return about(path, status);
}

Status remove_tree(Store &store, const std::string &path, const Proceed &proceed)
{
	std::vector<Attributes> found;
	Status status = walk(store, path, &found);

	for (auto each = found.rbegin(); status.ok() && each != found.rend(); ++each) {
		status = proceed();
		if (status.ok())
			status = about(each->name, each->is_directory
							   ? store.remove_directory(each->name)
							   : store.remove_file(each->name));
	}
	return status;
}

Status copy_out(Store &store, const std::string &from, const std::string &to,
		const std::function<void(const Status &)> &skipped, const Proceed &proceed)
{
	const std::string partial = to.substr(0, to.find_last_not_of('/') + 1) + ".partial";
	std::vector<Attributes> found;
	std::vector<std::string> made;
	struct stat existing;
	Status status = walk(store, from, &found);

	for (const std::string &path : { to, partial })
		if (!lstat(path.c_str(), &existing))
			return taken(path, path == partial);
	for (auto each = found.begin(); status.ok() && each != found.end(); ++each) {
		const std::string path =
			partial +
			each->name.substr(found[0].name == "/" ? 0 : found[0].name.size());
		Status unread;

		if (each->is_directory)
			status = mkdir(path.c_str(), 0777) ? from_errno(path) : Status{};
		else
			status = copy_file_out(store, each->name, path, proceed, &unread);
		if (!unread.ok() && each == found.begin())
			return unread;
		if (!unread.ok())
			skipped(unread);
		else if (status.ok())
			made.push_back(path);
		if (status.ok())
			status = proceed();
	}
	if (status.ok())
		status = sync_file_system(partial);
	if (status.ok())
		status = proceed();
	if (status.ok() && rename(partial.c_str(), to.c_str()))
		status = from_errno(to);
	if (status.ok())
		return sync_file_system(to);
	for (; !made.empty(); made.pop_back())
		(void)remove(made.back().c_str());
	return status;
}

Status copy_in(Store &store, const std::string &from, const std::string &to, const Proceed &proceed)
{
	const std::string partial = absolute_path(to) + ".partial";
	Attributes existing;
	Status status;

	for (const std::string &path : { to, partial })
		if (store.stat(path, &existing).ok())
			return taken(path, path == partial);
	const std::string parent = absolute_path(to + "/..");

	status = about(parent, store.stat(parent, &existing));
	for (std::vector<std::string> waiting = { "" }; status.ok() && !waiting.empty();) {
		const std::string below = std::move(waiting.back());

		waiting.pop_back();
		status = copy_entry_in(store, from, partial, below, proceed, &waiting);
		if (status.ok())
			status = proceed();
	}
	if (status.ok())
		status = about(to, store.rename(partial, to));
	if (!status.ok())
		(void)remove_tree(store, partial);
	return status;
}

} // namespace pmraid_rocksdb
