/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading the table at an open. Its bytes are untrusted. */
#ifndef ROCKSDB_LOAD_H
#define ROCKSDB_LOAD_H

#include "format.h"
#include "table.h"

namespace pmraid_rocksdb
{

struct FoundFile {
	Record record;
	std::vector<uint64_t> slots; /* its own, and those of more extents */
	std::vector<Extent> extents; /* as far as its length needs them */
	bool sound = true;	     /* false only in a salvage */
};

struct FoundName {
	uint64_t parent;
	std::string text;
	std::vector<uint64_t> slots;
	size_t file; /* an index into `files` */
};

/* A tree in which no slot and no byte has two owners. */
struct Contents {
	Blocks blocks;
	std::vector<FoundFile> files;
	std::vector<FoundName> names;
	std::vector<Extent> used; /* by the header, the table and the files, in order */
	uint64_t last_id = ROOT_ID;
	std::string damage; /* the first that a salvage passed over */
};

Status load(struct pmraid *vol, uint64_t salt, Mode mode, Contents *contents);

/* Whether a directory may have such an entry. */
bool is_valid_name(const std::string &text);

} // namespace pmraid_rocksdb

#endif
