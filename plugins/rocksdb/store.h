/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Files and directories on a volume, with no RocksDB in it. Any number of threads may share it.
 *
 * Each change is one atomic write, and is durable when the call returns. A file lives for as long
 * as it has a name or is open. Errors are those that POSIX gives for the same call.
 */
#ifndef ROCKSDB_STORE_H
#define ROCKSDB_STORE_H

#include <memory>

#include "file.h"
#include "format.h"

namespace pmraid_rocksdb
{

struct Attributes {
	std::string name;
	bool is_directory;
	uint64_t id, size, modified, links;
};

enum class Open {
	existing,
	or_create,
	anew /* an empty file, in place of any that has the name */
};

/* The path from the root, without ".", ".." or doubled slashes. A relative one starts there too. */
std::string absolute_path(const std::string &path);

class Store
{
public:
	/* @vol must outlive the store, and the store its open files. */
	static Status open(struct pmraid *vol, Mode mode, std::unique_ptr<Store> *store);

	Status open_file(const std::string &path, Open how, std::shared_ptr<File> *file);
	/* Makes the file if need be, and locks it until the last copy of @lock is gone. */
	Status lock_file(const std::string &path, std::shared_ptr<void> *lock);
	Status stat(const std::string &path, Attributes *attributes);
	/* In the order of their names. */
	Status list(const std::string &path, std::vector<Attributes> *children);
	Status make_directory(const std::string &path);
	Status remove_file(const std::string &path);
	Status remove_directory(const std::string &path);
	Status rename(const std::string &from, const std::string &to);
	Status link(const std::string &from, const std::string &to);
	Status usage(Usage *usage);

	/* The first fault that a salvage passed over, or "" if it left nothing out. */
	const std::string &passed_over() const
	{
		return first_damage;
	}

	/* Whether a write of metadata has failed, so that only a new store can change anything. */
	bool has_stopped() const
	{
		return table->may_change().error == EIO;
	}

	/* If no file is open and no call is running: refuses all later calls, and returns true. */
	bool retire();

private:
	struct Entry {
		std::shared_ptr<File> file;
		std::vector<uint64_t> slots; /* of the name */
	};
	using Key = std::pair<uint64_t, std::string>; /* the directory's id, and the name */
	struct Place {
		Key key;
		Entry *entry; /* nullptr if nothing has the name */
	};

	Store() = default;
	Status find(const std::string &path, Place *place);
	Status find_existing(const std::string &path, Place *place);
	bool has_children(const File &directory) const;
	Status bind(Place *place, const std::shared_ptr<File> &file, std::vector<Record> records);
	Status create(Place *place, Kind kind);
	void forget(const Place &place);
	Status remove(const std::string &path, bool directory);
	Status open_locked(const std::string &path, Open how, std::shared_ptr<File> *file);

	std::unique_ptr<Table> table;
	std::string first_damage;
	std::atomic<uint64_t> open_files{ 0 };

	std::mutex mutex; /* guards the rest. Reads and writes of open files do without it. */
	Entry root;
	std::map<Key, Entry> entries;
	uint64_t last_id = 0;
	bool retired = false;
};

} // namespace pmraid_rocksdb

#endif
