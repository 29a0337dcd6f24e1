/* SPDX-License-Identifier: BSD-3-Clause */
#include "format.h"

#include <sys/random.h>

#include <algorithm>
#include <cstring>
#include <system_error>
#include <vector>

#include "layout.h"

namespace pmraid_rocksdb
{
namespace
{

constexpr char SQLITE_MAGIC[] = "pmraid sqlite";

/* Every byte counts: other data need not lie at the volume's start or end. */
Status check_empty(struct pmraid *vol)
{
	const uint64_t size = pmraid_size(vol);
	std::vector<char> bytes(256 * 1024);

	for (uint64_t at = 0; at < size; at += bytes.size()) {
		const size_t len = std::min<uint64_t>(bytes.size(), size - at);
		Status status = io_status(pmraid_read(vol, bytes.data(), len, at));

		if (!status.ok())
			return status;
		if (!bytes[0] && !memcmp(bytes.data(), bytes.data() + 1, len - 1))
			continue;
		const auto first =
			std::find_if(bytes.begin(), bytes.end(), [](char c) { return c; });
		const bool is_sqlite =
			!at && !memcmp(bytes.data(), SQLITE_MAGIC, sizeof(SQLITE_MAGIC));
		const std::string what =
			is_sqlite ? "a SQLite database"
				  : "other data, at offset " +
					    std::to_string(at + uint64_t(first - bytes.begin()));

		return { EEXIST,
			 "the volume holds " + what +
				 ", and no RocksDB file system; use another volume. If it had one, "
				 "its start was overwritten: restore a backup. If nothing on it is "
				 "needed, erase it with 'pmraid create --force'" };
	}
	return {};
}

Status format(struct pmraid *vol, uint64_t *salt)
{
	std::array<char, RECORD_BYTES> header;
	std::array<char, BLOCK_BYTES> block;
	const struct pmraid_iov iov[] = { { 0, header.data(), header.size() },
					  { FIRST_BLOCK, block.data(), block.size() } };

	if (getrandom(salt, sizeof(*salt), 0) != sizeof(*salt))
		return { EIO,
			 "cannot get random bytes: " + std::generic_category().message(errno) };
	encode_header(*salt, header.data());
	encode_empty_block(*salt, FIRST_BLOCK, 0, block.data());
	return io_status(pmraid_writev(vol, iov, 2, PMRAID_WRITE_ATOMIC));
}

/* The first link shows that the volume is ours, if the header does not. */
bool find_salt_in_link(struct pmraid *vol, uint64_t *salt)
{
	char bytes[RECORD_BYTES];

	if (pmraid_read(vol, bytes, sizeof(bytes), FIRST_BLOCK))
		return false;
	*salt = salt_of_link(bytes);
	return decode_record(*salt, FIRST_BLOCK, bytes).kind == Kind::link;
}

} // namespace

Status damage(const std::string &what)
{
	return { EUCLEAN, "the file system is damaged: " + what +
				  "; run 'pmraid scrub', restore a backup, or add salvage=1 to the "
				  "URI and copy out what is left" };
}

void encode_empty_block(uint64_t salt, uint64_t address, uint64_t next, char *bytes)
{
	for (uint64_t at = 0; at < BLOCK_BYTES; at += RECORD_BYTES) {
		Record record;

		record.address = address + at;
		if (!at) {
			record.kind = Kind::link;
			record.id = salt;
			record.next = next;
		}
		encode_record(salt, record, bytes + at);
	}
}

Status find_or_format(struct pmraid *vol, Mode mode, uint64_t *salt)
{
	char bytes[RECORD_BYTES];
	Status status = io_status(pmraid_read(vol, bytes, sizeof(bytes), 0));
	const Header header = status.ok() ? decode_header(bytes) : Header{};

	if (header.state == Header::intact) {
		*salt = header.salt;
		if (header.version == LAYOUT_VERSION)
			return {};
		return { ENOTSUP, "the file system has layout " + std::to_string(header.version) +
					  ", and this library knows only " +
					  std::to_string(LAYOUT_VERSION) +
					  "; upgrade libpmraid-rocksdb" };
	}
	if (find_salt_in_link(vol, salt))
		return mode == Mode::salvage ? Status{} : damage("its header is wrong or lost");
	if (header.state == Header::damaged)
		return { EUCLEAN, "the file system's header and first link are both damaged; "
				  "restore a backup" };
	if (status.ok())
		status = check_empty(vol);
	if (!status.ok())
		return status;
	if (mode != Mode::write)
		return { EROFS, "the volume is empty; open it for writing, which formats it" };
	return format(vol, salt);
}

} // namespace pmraid_rocksdb
