/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The RocksDB file system's store beside a model of it. Each call changes both, and acknowledges
 * the model's contents. After a broken promise the calls do nothing.
 */
#ifndef CRASH_ENGINES_STORE_SESSION_H
#define CRASH_ENGINES_STORE_SESSION_H

#include <map>
#include <memory>
#include <string>

#include "engine.h"
#include "store.h"

struct Node {
	bool is_directory;
	std::string bytes;
};

/* By their whole paths. The names of one file share its node. */
using Tree = std::map<std::string, std::shared_ptr<Node>>;

struct Handle {
	std::string path; /* when it was opened */
	std::shared_ptr<pmraid_rocksdb::File> file;
	std::shared_ptr<Node> node;
};

class Session
{
public:
	explicit Session(struct boot *its_boot);
	~Session();
	Session(const Session &) = delete;
	Session &operator=(const Session &) = delete;

	/* For a story: the volume is empty. */
	void start();
	/* For a recovery: takes the model from the store. Returns whether the promises hold. */
	bool recover();
	void crash_from_here();
	void reopen();
	void grow();

	Handle open(const std::string &path, pmraid_rocksdb::Open how);
	Handle create(const std::string &path, size_t len = 0);
	void make_directory(const std::string &path);
	void remove(const std::string &path);
	void rename(const std::string &from, const std::string &to);
	void link(const std::string &from, const std::string &to);

	void append(const Handle &handle, size_t len);
	/* An append that must be refused for want of space. */
	void overfill(const Handle &handle, size_t len);
	/* What is overwritten must be one aligned word, or it would not be atomic. */
	void write(const Handle &handle, size_t offset, size_t len);
	void truncate(const Handle &handle, size_t len);
	void close(Handle *handle);

	/*
	 * With no file open: all the space is free, in a file, or in a table that has no empty
	 * block.
	 */
	void check_space();
	uint64_t free_bytes();
	bool has_write_log();

	uint64_t below(uint64_t bound);
	bool is_well() const;

	const Tree &tree() const
	{
		return model;
	}

private:
	bool begin(const std::string &step);
	bool expect(const pmraid_rocksdb::Status &status);
	void acknowledge();
	std::string noise(size_t len);
	void mount();
	void unmount();
	void read_directory(const std::string &path,
			    std::map<uint64_t, std::shared_ptr<Node>> *seen);

	struct boot *const boot;
	struct pmraid *vol = nullptr;
	std::unique_ptr<pmraid_rocksdb::Store> store;
	Tree model;
};

#endif
