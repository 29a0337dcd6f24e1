/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The bytes of one file. Any number of threads may share it.
 *
 * An append stores its bytes past the length, where they do not count yet, and then the length.
 * Extents count only as far as the length needs them. So storing a smaller length frees the rest,
 * and space that was taken ahead goes back with no write at all.
 */
#ifndef ROCKSDB_FILE_H
#define ROCKSDB_FILE_H

#include <shared_mutex>
#include <string_view>

#include "table.h"

namespace pmraid_rocksdb
{

struct ReadRequest {
	uint64_t offset;
	char *buf;
	size_t len; /* is cut to what the file has */
};

/* A directory is one too, which stays empty. */
class File
{
public:
	/* @slots has the address of @record, and then those of the records of more extents. */
	File(Table &its_table, const Record &record, std::vector<uint64_t> its_slots,
	     const std::vector<Extent> &extents);
	/* Frees the space and the slots, if no name is left. */
	~File();

	/* Reads fewer than *@len bytes only at the end of the file. */
	Status read(uint64_t offset, char *buf, size_t *len) const;
	Status read(ReadRequest *requests, size_t count) const;

	/* Each is durable when it returns. One that adds to the file adds all or nothing. */
	Status append(std::string_view data);
	/* A gap reads as zeros. After a crash, each word that was overwritten is old or new. */
	Status write(uint64_t offset, std::string_view data);
	Status truncate(uint64_t new_length);
	/* For a writer that is done: frees what was taken ahead, and stores the time. */
	Status settle();

	uint64_t size() const
	{
		return length.load(std::memory_order_acquire);
	}

	uint64_t modified() const
	{
		return time.load(std::memory_order_relaxed);
	}

	/* NOLINTBEGIN(misc-non-private-member-variables-in-classes): plain data */
	const uint64_t id, address;
	const bool is_directory;

	/* These two are the store's, and under its lock. */
	uint64_t links = 0;
	bool locked = false;
	/* NOLINTEND(misc-non-private-member-variables-in-classes) */

private:
	struct Piece {
		uint64_t start; /* in the file */
		Extent extent;
	};

	template <typename Visit>
	int for_each_run(uint64_t offset, uint64_t len, Visit visit) const;
	uint64_t capacity() const;
	Record record_of(size_t index, const Piece *first, size_t count, uint64_t next) const;
	Status grow(uint64_t needed);
	void trim();
	Status put(uint64_t offset, std::string_view data, unsigned flags);
	Status extend(uint64_t offset, std::string_view data);
	void touch();

	Table &table;
	std::atomic<uint64_t> length, time;

	std::mutex writing; /* is held for any change, and guards these two */
	std::vector<uint64_t> slots;
	bool touched = false;

	mutable std::shared_mutex shape; /* is held too, to change this or to lower the length */
	std::vector<Piece> pieces;
};

} // namespace pmraid_rocksdb

#endif
