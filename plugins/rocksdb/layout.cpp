/* SPDX-License-Identifier: BSD-3-Clause */
#include "layout.h"

#include <endian.h>

#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pmraid_rocksdb
{
namespace
{

constexpr char MAGIC[16] = "pmraid rocksdb";
constexpr size_t VERSION_AT = 16, SALT_AT = 24, HEADER_CHECK_AT = 120;

constexpr size_t CHECKED_AT = 16, KIND_AT = 16, ID_AT = 24, NEXT_AT = 32, TIME_AT = 40;
constexpr size_t PARENT_AT = 48, TARGET_AT = 56, PAYLOAD_AT = 64;
constexpr unsigned LENGTH_BITS = 40;

uint64_t get(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

void put(char *bytes, uint64_t value)
{
	const uint64_t word = htole64(value);

	memcpy(bytes, &word, sizeof(word));
}

uint64_t check_of(uint64_t salt, uint64_t address, const char *bytes)
{
	return XXH64(bytes + CHECKED_AT, RECORD_BYTES - CHECKED_AT, salt + address);
}

bool has_text(Kind kind)
{
	return kind == Kind::name || kind == Kind::more_name;
}

} // namespace

void encode_header(uint64_t salt, char *bytes)
{
	memset(bytes, 0, RECORD_BYTES);
	memcpy(bytes, MAGIC, sizeof(MAGIC));
	put(bytes + VERSION_AT, LAYOUT_VERSION);
	put(bytes + SALT_AT, salt);
	put(bytes + HEADER_CHECK_AT, XXH64(bytes, HEADER_CHECK_AT, 0));
}

Header decode_header(const char *bytes)
{
	if (memcmp(bytes, MAGIC, sizeof(MAGIC)) != 0)
		return {};
	if (get(bytes + HEADER_CHECK_AT) != XXH64(bytes, HEADER_CHECK_AT, 0))
		return { Header::damaged };
	return { Header::intact, get(bytes + VERSION_AT), get(bytes + SALT_AT) };
}

uint64_t salt_of_link(const char *bytes)
{
	return get(bytes + ID_AT);
}

uint64_t encode_length(uint64_t salt, uint64_t id, uint64_t length)
{
	char bytes[8];

	put(bytes, length);
	return htole64(length | XXH64(bytes, sizeof(bytes), salt + id) << LENGTH_BITS);
}

void encode_record(uint64_t salt, const Record &record, char *bytes)
{
	memset(bytes, 0, RECORD_BYTES);
	if (record.kind == Kind::file)
		put(bytes + LENGTH_AT, le64toh(encode_length(salt, record.id, record.length)));
	put(bytes + KIND_AT, static_cast<uint64_t>(record.kind) | uint64_t{ record.count } << 32);
	put(bytes + ID_AT, record.id);
	put(bytes + NEXT_AT, record.next);
	put(bytes + TIME_AT, record.time);
	put(bytes + PARENT_AT, record.parent);
	put(bytes + TARGET_AT, record.target);
	if (has_text(record.kind)) {
		memcpy(bytes + PAYLOAD_AT, record.text.data(), RECORD_NAME_BYTES);
	} else {
		for (size_t i = 0; i < RECORD_EXTENTS; i++) {
			put(bytes + PAYLOAD_AT + 16 * i, record.extents[i].offset);
			put(bytes + PAYLOAD_AT + 16 * i + 8, record.extents[i].len);
		}
	}
	put(bytes, check_of(salt, record.address, bytes));
}

Record decode_record(uint64_t salt, uint64_t address, const char *bytes)
{
	Record record;

	record.address = address;
	record.kind = static_cast<Kind>(get(bytes + KIND_AT) & UINT32_MAX);
	record.count = static_cast<uint32_t>(get(bytes + KIND_AT) >> 32);
	record.id = get(bytes + ID_AT);
	record.next = get(bytes + NEXT_AT);
	record.time = get(bytes + TIME_AT);
	record.parent = get(bytes + PARENT_AT);
	record.target = get(bytes + TARGET_AT);
	if (has_text(record.kind)) {
		record.text = {};
		memcpy(record.text.data(), bytes + PAYLOAD_AT, RECORD_NAME_BYTES);
	} else {
		for (size_t i = 0; i < RECORD_EXTENTS; i++)
			record.extents[i] = { get(bytes + PAYLOAD_AT + 16 * i),
					      get(bytes + PAYLOAD_AT + 16 * i + 8) };
	}
	if (record.kind == Kind::file) {
		record.length = get(bytes + LENGTH_AT) & MAX_FILE_BYTES;
		if (get(bytes + LENGTH_AT) !=
		    le64toh(encode_length(salt, record.id, record.length)))
			record.length = UINT64_MAX;
	}
	if (get(bytes) != check_of(salt, address, bytes) || record.kind > Kind::more_name ||
	    record.count > (has_text(record.kind) ? RECORD_NAME_BYTES : RECORD_EXTENTS) ||
	    (record.kind != Kind::link && record.id > MAX_ID))
		record.kind = Kind::damaged;
	return record;
}

} // namespace pmraid_rocksdb
