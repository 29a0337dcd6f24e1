/* SPDX-License-Identifier: BSD-3-Clause */
#include "store.h"

#include <algorithm>
#include <ctime>
#include <system_error>

#include "load.h"

namespace pmraid_rocksdb
{
namespace
{

Status refuse(int error)
{
	return { error, std::generic_category().message(error) };
}

std::vector<std::string> split(const std::string &path)
{
	std::vector<std::string> parts;

	for (size_t start = 0; start < path.size();) {
		const size_t end = std::min(path.find('/', start), path.size());
		std::string part = path.substr(start, end - start);

		if (part == ".." && !parts.empty())
			parts.pop_back();
		else if (!part.empty() && part != "." && part != "..")
			parts.push_back(std::move(part));
		start = end + 1;
	}
	return parts;
}

Attributes attributes_of(const std::string &name, const File &file)
{
	return { name, file.is_directory, file.id, file.size(), file.modified(), file.links };
}

size_t slots_for(const std::string &name)
{
	return (name.size() + RECORD_NAME_BYTES - 1) / RECORD_NAME_BYTES;
}

void add_name(std::vector<Record> *records, uint64_t parent, const std::string &name,
	      const std::vector<uint64_t> &slots, const File &file)
{
	for (size_t i = 0; i < slots_for(name); i++) {
		Record record;

		record.address = slots[i];
		record.kind = i ? Kind::more_name : Kind::name;
		record.id = file.id;
		record.next = i + 1 < slots_for(name) ? slots[i + 1] : 0;
		record.parent = i ? 0 : parent;
		record.target = i ? 0 : file.address;
		record.text = {};
		record.count = static_cast<uint32_t>(
			name.copy(record.text.data(), RECORD_NAME_BYTES, i * RECORD_NAME_BYTES));
		records->push_back(record);
	}
}

/* Erasing a name's first record is enough: a record that no name leads to is free. */
Record erasure_of(const std::vector<uint64_t> &slots)
{
	Record record;

	record.address = slots[0];
	return record;
}

} // namespace

std::string absolute_path(const std::string &path)
{
	std::string result;

	for (const std::string &part : split(path))
		result.append("/").append(part);
	return result.empty() ? "/" : result;
}

Status Store::open(struct pmraid *vol, Mode mode, std::unique_ptr<Store> *store)
{
	Contents contents;
	Record top;
	uint64_t salt = 0;
	Status status = find_or_format(vol, mode, &salt);

	if (status.ok())
		status = load(vol, salt, mode, &contents);
	if (!status.ok())
		return status;
	std::unique_ptr<Store> made(new Store);
	std::vector<std::shared_ptr<File>> files(contents.files.size());

	made->table = std::make_unique<Table>(vol, salt, mode == Mode::write,
					      std::move(contents.blocks), contents.used);
	made->first_damage = contents.damage;
	made->last_id = contents.last_id;
	top.kind = Kind::directory;
	top.id = ROOT_ID;
	made->root.file = std::make_shared<File>(*made->table, top, std::vector<uint64_t>(),
						 std::vector<Extent>());
	made->root.file->links = 1;
	for (FoundName &name : contents.names) {
		const FoundFile &found = contents.files[name.file];
		std::shared_ptr<File> &file = files[name.file];

		if (!found.sound)
			continue;
		if (!file)
			file = std::make_shared<File>(*made->table, found.record, found.slots,
						      found.extents);
		file->links++;
		made->entries.emplace(Key(name.parent, std::move(name.text)),
				      Entry{ file, std::move(name.slots) });
	}
	if (mode == Mode::write)
		status = made->table->tidy();
	if (status.ok())
		*store = std::move(made);
	return status;
}

/* Fails only if the directory that would hold it cannot be found. */
Status Store::find(const std::string &path, Place *place)
{
	*place = { {}, &root };
	if (retired)
		return { EIO, "the volume was closed, as the program is exiting" };
	if (path.empty())
		return refuse(ENOENT);
	for (std::string &part : split(path)) {
		if (!is_valid_name(part))
			return refuse(part.size() > MAX_NAME_BYTES ? ENAMETOOLONG : EINVAL);
		if (!place->entry)
			return refuse(ENOENT);
		if (!place->entry->file->is_directory)
			return refuse(ENOTDIR);
		place->key = { place->entry->file->id, std::move(part) };
		const auto found = entries.find(place->key);

		place->entry = found == entries.end() ? nullptr : &found->second;
	}
	return {};
}

Status Store::find_existing(const std::string &path, Place *place)
{
	const Status status = find(path, place);

	return status.ok() && !place->entry ? refuse(ENOENT) : status;
}

bool Store::has_children(const File &directory) const
{
	const auto first = entries.lower_bound({ directory.id, "" });

	return first != entries.end() && first->first.first == directory.id;
}

/* Gives @file the name at @place, in one commit with @records. Any file that had it loses it. */
Status Store::bind(Place *place, const std::shared_ptr<File> &file, std::vector<Record> records)
{
	std::vector<uint64_t> slots = place->entry ? place->entry->slots : std::vector<uint64_t>();
	Status status = table->take_slots(slots_for(place->key.second), &slots);

	if (!status.ok())
		return status;
	add_name(&records, place->key.first, place->key.second, slots, *file);
	status = table->commit(records);
	if (!status.ok())
		return status;
	if (place->entry)
		place->entry->file->links--;
	file->links++;
	place->entry = &(entries[place->key] = { file, std::move(slots) });
	return {};
}

Status Store::create(Place *place, Kind kind)
{
	std::vector<uint64_t> slots;
	Record record;

	if (last_id == MAX_ID)
		return damage("its files' numbers have run out");
	Status status = table->take_slots(1, &slots);

	if (!status.ok())
		return status;
	record.address = slots[0];
	record.kind = kind;
	record.id = ++last_id;
	record.time = static_cast<uint64_t>(time(nullptr));
	return bind(place, std::make_shared<File>(*table, record, slots, std::vector<Extent>()),
		    { record });
}

/* For a name whose erasure is durable. */
void Store::forget(const Place &place)
{
	table->give_slots(place.entry->slots);
	place.entry->file->links--;
	entries.erase(place.key);
}

Status Store::open_locked(const std::string &path, Open how, std::shared_ptr<File> *file)
{
	Place place;
	Status status = how == Open::existing ? find_existing(path, &place) : find(path, &place);

	if (status.ok() && place.entry && place.entry->file->is_directory)
		return refuse(EISDIR);
	if (status.ok() && (!place.entry || how == Open::anew))
		status = create(&place, Kind::file);
	if (!status.ok())
		return status;
	open_files++;
	file->reset(place.entry->file.get(), [this, held = place.entry->file](File *) mutable {
		held.reset();
		open_files--;
	});
	return {};
}

Status Store::open_file(const std::string &path, Open how, std::shared_ptr<File> *file)
{
	const std::lock_guard guard(mutex);

	return open_locked(path, how, file);
}

Status Store::lock_file(const std::string &path, std::shared_ptr<void> *lock)
{
	std::unique_lock guard(mutex);
	std::shared_ptr<File> file;
	Status status = open_locked(path, Open::or_create, &file);

	if (!status.ok())
		return status;
	if (file->locked)
		return { ENOLCK, "this process holds the lock already; close that database first" };
	file->locked = true;
	guard.unlock();
	lock->reset(file.get(), [this, file](File *) {
		const std::lock_guard unlocking(mutex);

		file->locked = false;
	});
	return {};
}

Status Store::stat(const std::string &path, Attributes *attributes)
{
	const std::lock_guard guard(mutex);
	Place place;
	Status status = find_existing(path, &place);

	if (status.ok())
		*attributes = attributes_of(place.key.second, *place.entry->file);
	return status;
}

Status Store::list(const std::string &path, std::vector<Attributes> *children)
{
	const std::lock_guard guard(mutex);
	Place place;
	Status status = find_existing(path, &place);

	children->clear();
	if (!status.ok())
		return status;
	const File &directory = *place.entry->file;

	if (!directory.is_directory)
		return refuse(ENOTDIR);
	for (auto child = entries.lower_bound({ directory.id, "" });
	     child != entries.end() && child->first.first == directory.id; ++child)
		children->push_back(attributes_of(child->first.second, *child->second.file));
	return {};
}

Status Store::make_directory(const std::string &path)
{
	const std::lock_guard guard(mutex);
	Place place;
	Status status = find(path, &place);

	if (!status.ok())
		return status;
	return place.entry ? refuse(EEXIST) : create(&place, Kind::directory);
}

Status Store::remove(const std::string &path, bool directory)
{
	const std::lock_guard guard(mutex);
	Place place;
	Status status = find_existing(path, &place);

	if (!status.ok())
		return status;
	if (place.entry->file->is_directory != directory)
		return refuse(directory ? ENOTDIR : EISDIR);
	if (place.entry == &root)
		return refuse(EBUSY);
	if (has_children(*place.entry->file))
		return refuse(ENOTEMPTY);
	status = table->commit({ erasure_of(place.entry->slots) });
	if (status.ok())
		forget(place);
	return status;
}

Status Store::remove_file(const std::string &path)
{
	return remove(path, false);
}

Status Store::remove_directory(const std::string &path)
{
	return remove(path, true);
}

Status Store::rename(const std::string &from, const std::string &to)
{
	const std::lock_guard guard(mutex);
	Place source, target;
	Status status = find(from, &source);

	if (status.ok())
		status = find(to, &target);
	if (!status.ok())
		return status;
	if (!source.entry)
		return refuse(ENOENT);
	const std::shared_ptr<File> file = source.entry->file;

	if (source.entry == &root || target.entry == &root)
		return refuse(EBUSY);
	if (absolute_path(to).rfind(absolute_path(from) + "/", 0) == 0)
		return { EINVAL, "a directory cannot be moved into itself" };
	if (target.entry) {
		if (target.entry->file == file)
			return {};
		if (target.entry->file->is_directory != file->is_directory)
			return refuse(file->is_directory ? ENOTDIR : EISDIR);
		if (has_children(*target.entry->file))
			return refuse(ENOTEMPTY);
		status = bind(&target, file, { erasure_of(source.entry->slots) });
		if (status.ok())
			forget(source);
		return status;
	}
	/* The new name takes the old one's slots, so that a full volume allows it. */
	std::vector<uint64_t> slots = source.entry->slots;
	std::vector<Record> records;
	const size_t needed = slots_for(target.key.second);

	status = table->take_slots(needed, &slots);
	if (!status.ok())
		return status;
	add_name(&records, target.key.first, target.key.second, slots, *file);
	status = table->commit(records);
	if (!status.ok())
		return status;
	table->give_slots({ slots.data() + needed, slots.data() + slots.size() });
	slots.resize(needed);
	entries[target.key] = { file, std::move(slots) };
	entries.erase(source.key);
	return {};
}

Status Store::link(const std::string &from, const std::string &to)
{
	const std::lock_guard guard(mutex);
	Place source, target;
	Status status = find_existing(from, &source);

	if (status.ok())
		status = find(to, &target);
	if (!status.ok())
		return status;
	if (target.entry)
		return refuse(EEXIST);
	if (source.entry->file->is_directory)
		return refuse(EPERM);
	return bind(&target, source.entry->file, {});
}

Status Store::usage(Usage *usage)
{
	const std::lock_guard guard(mutex);
	Place place;
	Status status = find("/", &place);

	if (status.ok())
		*usage = table->usage();
	return status;
}

bool Store::retire()
{
	const std::unique_lock guard(mutex, std::try_to_lock);

	if (!guard.owns_lock() || open_files)
		return false;
	retired = true;
	return true;
}

} // namespace pmraid_rocksdb
