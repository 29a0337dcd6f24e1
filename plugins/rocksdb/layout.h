/* SPDX-License-Identifier: BSD-3-Clause */
/* The bytes on the volume, which doc/rocksdb.md describes. */
#ifndef ROCKSDB_LAYOUT_H
#define ROCKSDB_LAYOUT_H

#include <array>
#include <cstddef>
#include <cstdint>

namespace pmraid_rocksdb
{

constexpr uint64_t LAYOUT_VERSION = 1;
constexpr uint64_t UNIT_BYTES = 512;   /* space is given out in these */
constexpr uint64_t BLOCK_BYTES = 4096; /* of the table: a link, and slots for other records */
constexpr uint64_t RECORD_BYTES = 128;
constexpr uint64_t FIRST_BLOCK = 4096; /* the header has all before it */
constexpr uint64_t LENGTH_AT = 8;      /* in a file's record */
constexpr uint64_t MAX_FILE_BYTES = (UINT64_C(1) << 40) - 1;
constexpr uint64_t ROOT_ID = 1;
constexpr uint64_t MAX_ID = UINT64_C(1) << 62;
constexpr size_t MAX_NAME_BYTES = 255;
constexpr size_t RECORD_NAME_BYTES = 64;
constexpr size_t RECORD_EXTENTS = 4;

constexpr uint64_t round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) / unit * unit;
}

struct Extent {
	uint64_t offset, len;
};

enum class Kind : uint32_t {
	damaged, /* never stored */
	free,
	link,
	directory,
	file,
	more_extents,
	name,
	more_name
};

struct Record {
	uint64_t address = 0; /* not stored, but covered by the checks */
	Kind kind = Kind::free;
	uint32_t count = 0;  /* of its extents, or of the bytes of its part of a name */
	uint64_t id = 0;     /* of the file or directory; in a link, the salt */
	uint64_t next = 0;   /* the address of the next block, extents or part of the name */
	uint64_t time = 0;   /* of the last change, in seconds since 1970 */
	uint64_t parent = 0; /* of a name: its directory's id */
	uint64_t target = 0; /* of a name: the address of the file's or directory's record */
	uint64_t length = 0; /* of a file; above MAX_FILE_BYTES if it fails its check */
	union {
		std::array<Extent, RECORD_EXTENTS> extents{};
		std::array<char, RECORD_NAME_BYTES> text;
	};
};

struct Header {
	enum {
		foreign,
		damaged,
		intact
	} state = foreign;
	uint64_t version = 0, salt = 0;
};

/* These take RECORD_BYTES, in any alignment. */
void encode_header(uint64_t salt, char *bytes);
Header decode_header(const char *bytes);
void encode_record(uint64_t salt, const Record &record, char *bytes);
Record decode_record(uint64_t salt, uint64_t address, const char *bytes);
/* What the salt is if the bytes are a link, for a volume whose header is damaged. */
uint64_t salt_of_link(const char *bytes);

/* The word at LENGTH_AT, as it is stored. It has its own check, so that it can change alone. */
uint64_t encode_length(uint64_t salt, uint64_t id, uint64_t length);

} // namespace pmraid_rocksdb

#endif
