/* SPDX-License-Identifier: BSD-3-Clause */
#include "load.h"

#include <algorithm>
#include <unordered_map>

namespace pmraid_rocksdb
{
namespace
{

constexpr size_t NO_FILE = SIZE_MAX;

class Loader
{
public:
	Loader(struct pmraid *volume, uint64_t its_salt, Mode mode, Contents *result)
		: vol(volume), salt(its_salt), size(pmraid_size(vol) / UNIT_BYTES * UNIT_BYTES),
		  salvage(mode == Mode::salvage), contents(*result)
	{
	}

	Status run()
	{
		read_table();
		if (!stopped())
			read_tree();
		if (!stopped())
			check_space();
		contents.damage = complaint;
		return stopped() ? damage(complaint) : Status{};
	}

private:
	bool stopped() const
	{
		return !salvage && !complaint.empty();
	}

	/* Returns false. */
	bool complain(uint64_t address, const std::string &what)
	{
		if (complaint.empty())
			complaint = "the record at offset " + std::to_string(address) + " " + what;
		return false;
	}

	bool fits(uint64_t offset, uint64_t len) const
	{
		return offset % UNIT_BYTES == 0 && offset <= size && len <= size - offset;
	}

	uint64_t read_block(uint64_t address);
	uint64_t search_link(uint64_t from) const;
	void read_table();
	const Record *claim(uint64_t address, uint64_t id, Kind kind);
	bool read_extents(FoundFile *file);
	size_t read_file(const Record &name);
	bool read_name(const Record &head, FoundName *name);
	void read_directories(uint64_t top);
	void read_tree();
	void check_space();

	struct pmraid *const vol;
	const uint64_t salt, size;
	const bool salvage;
	Contents &contents;
	std::string complaint;	     /* the first */
	std::vector<Record> records; /* by address, without links and free ones */
	std::multimap<uint64_t, const Record *> unread; /* names, by their directories' ids */
	std::unordered_map<uint64_t, size_t> file_of_id;
};

/* Returns the next block's address, 0 at the end, or UINT64_MAX if the link is damaged. */
uint64_t Loader::read_block(uint64_t address)
{
	std::array<char, BLOCK_BYTES> bytes;
	const bool whole = !pmraid_read(vol, bytes.data(), bytes.size(), address);
	uint64_t next = UINT64_MAX;

	contents.blocks.emplace(address, 1);
	for (uint64_t at = 0; at < BLOCK_BYTES; at += RECORD_BYTES) {
		if (!whole && pmraid_read(vol, &bytes[at], RECORD_BYTES, address + at)) {
			complain(address + at, std::string("is lost (") + pmraid_errormsg() + ")");
			continue;
		}
		const Record record = decode_record(salt, address + at, &bytes[at]);

		if (record.kind == Kind::damaged || (record.kind == Kind::link) != !at) {
			complain(address + at, "fails its check");
			if (record.kind == Kind::link)
				break;
		} else if (record.kind == Kind::link) {
			if (!record.next || (record.next >= address + BLOCK_BYTES &&
					     fits(record.next, BLOCK_BYTES)))
				next = record.next;
			else
				complain(address, "leads backwards or out of the volume");
		} else if (record.kind != Kind::free) {
			records.push_back(record);
			contents.last_id = std::max(contents.last_id, record.id);
		}
	}
	return next;
}

/* The first block at or after @from, or 0. It may be one that the table has dropped. */
uint64_t Loader::search_link(uint64_t from) const
{
	char bytes[RECORD_BYTES];

	for (uint64_t at = from; fits(at, BLOCK_BYTES); at += UNIT_BYTES)
		if (!pmraid_read(vol, bytes, sizeof(bytes), at) && salt_of_link(bytes) == salt &&
		    decode_record(salt, at, bytes).kind == Kind::link)
			return at;
	return 0;
}

void Loader::read_table()
{
	bool chained = true;

	for (uint64_t address = FIRST_BLOCK; address && !stopped();) {
		const uint64_t next = read_block(address);

		chained = chained && next != UINT64_MAX;
		if (chained || !salvage) {
			address = next;
			continue;
		}
		/*
		 * A dropped block has no name in it, so it does no harm. But its link means
		 * nothing, and a newer block may start within it, after the last of its records.
		 */
		const uint64_t last = records.empty() ? 0 : records.back().address;

		address = search_link(round_up(std::max(address, last) + 1, UNIT_BYTES));
	}
}

/* The record at @address, if it is what its referrer expects and has no other; else nullptr. */
const Record *Loader::claim(uint64_t address, uint64_t id, Kind kind)
{
	const auto record =
		std::partition_point(records.begin(), records.end(),
				     [=](const Record &r) { return r.address < address; });

	if (record == records.end() || record->address != address || record->id != id ||
	    record->kind != kind)
		return nullptr;
	auto &[block, mask] = *std::prev(contents.blocks.upper_bound(address));
	const uint32_t bit = 1U << (address - block) / RECORD_BYTES;

	if (mask & bit)
		return nullptr;
	mask |= bit;
	return &*record;
}

bool Loader::read_extents(FoundFile *file)
{
	const Record *record = &file->record;

	if (record->length > MAX_FILE_BYTES)
		return complain(record->address, "has a length that fails its check");
	for (uint64_t left = round_up(record->length, UNIT_BYTES), index = 0; left; index++) {
		if (index == RECORD_EXTENTS && record->count == RECORD_EXTENTS) {
			const Record *more = claim(record->next, record->id, Kind::more_extents);

			if (!more)
				return complain(record->address, "leads to no more extents");
			file->slots.push_back(more->address);
			record = more;
			index = 0;
		}
		if (index >= record->count)
			return complain(record->address, "has too few extents for its file");
		const Extent extent = { record->extents[index].offset,
					std::min(record->extents[index].len, left) };

		if (!extent.len || extent.len % UNIT_BYTES || extent.offset < FIRST_BLOCK ||
		    !fits(extent.offset, extent.len))
			return complain(record->address, "has an extent outside the volume");
		file->extents.push_back(extent);
		left -= extent.len;
	}
	return true;
}

/* The index of the file or directory that @name leads to, or NO_FILE. */
size_t Loader::read_file(const Record &name)
{
	const auto known = file_of_id.find(name.id);

	if (known != file_of_id.end()) {
		const Record &record = contents.files[known->second].record;

		return record.kind == Kind::file && record.address == name.target ? known->second
										  : NO_FILE;
	}
	const Record *record = claim(name.target, name.id, Kind::file);

	if (!record)
		record = claim(name.target, name.id, Kind::directory);
	if (!record || name.id <= ROOT_ID)
		return NO_FILE;
	FoundFile file = { *record, { record->address }, {} };

	file.sound = read_extents(&file);
	contents.files.push_back(std::move(file));
	return file_of_id[name.id] = contents.files.size() - 1;
}

bool Loader::read_name(const Record &head, FoundName *name)
{
	for (const Record *part = claim(head.address, head.id, Kind::name); part;
	     part = claim(part->next, head.id, Kind::more_name)) {
		name->text.append(part->text.data(), part->count);
		name->slots.push_back(part->address);
		if (!part->next)
			return part->count && is_valid_name(name->text);
		if (part->count != RECORD_NAME_BYTES)
			break;
	}
	return false;
}

/* Takes the names in the directory with the id @top, and in all below it. */
void Loader::read_directories(uint64_t top)
{
	for (std::vector<uint64_t> waiting = { top }; !waiting.empty();) {
		const uint64_t parent = waiting.back();
		const auto [first, last] = unread.equal_range(parent);
		std::set<std::string> seen;

		waiting.pop_back();
		for (auto entry = first; entry != last; ++entry) {
			const Record &head = *entry->second;
			FoundName name = { parent, {}, {}, NO_FILE };

			if (!read_name(head, &name) || !seen.insert(name.text).second) {
				complain(head.address, "has a name that is invalid or taken");
				continue;
			}
			name.file = read_file(head);
			if (name.file == NO_FILE) {
				complain(head.address, "names a file that is not there");
				continue;
			}
			if (contents.files[name.file].record.kind == Kind::directory)
				waiting.push_back(head.id);
			contents.names.push_back(std::move(name));
		}
		unread.erase(first, last);
	}
}

void Loader::read_tree()
{
	for (const Record &record : records)
		if (record.kind == Kind::name)
			unread.emplace(record.parent, &record);
	read_directories(ROOT_ID);
	/* A salvage shows each directory that has lost its place as /lost-ID. */
	while (!unread.empty() && !stopped()) {
		const uint64_t id = unread.begin()->first;
		FoundFile directory;

		complain(unread.begin()->second->address, "is in a directory that is not there");
		directory.record.kind = Kind::directory;
		directory.record.id = id;
		if (!file_of_id.emplace(id, contents.files.size()).second) {
			unread.erase(id);
			continue;
		}
		contents.names.push_back(
			{ ROOT_ID, "lost-" + std::to_string(id), {}, contents.files.size() });
		contents.files.push_back(directory);
		read_directories(id);
	}
}

void Loader::check_space()
{
	struct Use {
		Extent extent;
		FoundFile *file; /* nullptr for the header and the table */
	};
	std::vector<Use> uses = { { { 0, FIRST_BLOCK }, nullptr } };
	Use furthest = {};

	/* The blocks that a salvage has searched for may be dropped ones, under a file. */
	for (const auto &[address, mask] : contents.blocks)
		if (!salvage || mask != 1)
			uses.push_back({ { address, BLOCK_BYTES }, nullptr });
	for (FoundFile &file : contents.files)
		for (const Extent &extent : file.extents)
			uses.push_back({ extent, &file });
	std::sort(uses.begin(), uses.end(),
		  [](const Use &a, const Use &b) { return a.extent.offset < b.extent.offset; });
	for (const Use &use : uses) {
		const uint64_t end = furthest.extent.offset + furthest.extent.len;

		if (use.extent.offset >= end)
			contents.used.push_back(use.extent);
		for (FoundFile *file : { use.file, furthest.file })
			if (file && use.extent.offset < end)
				file->sound = complain(file->record.address,
						       "has an extent that is used twice");
		if (use.extent.offset + use.extent.len > end)
			furthest = use;
	}
}

} // namespace

bool is_valid_name(const std::string &text)
{
	return !text.empty() && text.size() <= MAX_NAME_BYTES && text != "." && text != ".." &&
	       text.find('/') == std::string::npos && text.find('\0') == std::string::npos;
}

Status load(struct pmraid *vol, uint64_t salt, Mode mode, Contents *contents)
{
	return Loader(vol, salt, mode, contents).run();
}

} // namespace pmraid_rocksdb
