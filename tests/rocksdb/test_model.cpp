/* SPDX-License-Identifier: BSD-3-Clause */
/* Random calls on a store, and the same on strings in memory. */
#include <algorithm>

#include "store_test.h"

namespace pmraid_rocksdb
{
namespace
{

using Bytes = std::shared_ptr<std::string>; /* nullptr for a directory */

class Model
{
public:
	explicit Model(struct fixture *fixture) : fix(fixture), store(open_store(fix))
	{
	}

	void run(unsigned steps)
	{
		for (unsigned i = 0; i < steps; i++) {
			step();
			if (!below(100))
				check_durable();
			if (!below(500))
				reopen();
		}
		check_durable();
	}

	/* Leaves about @room bytes, with a file that takes no memory here. */
	void fill(uint64_t room)
	{
		const auto file = open_file(*store, "/ballast", Open::or_create);

		assert_done(file->truncate(file->size() + usage_of(*store).free_bytes - room));
		assert_done(file->settle());
	}

	void reopen()
	{
		handles.clear();
		store.reset();
		store = open_store(fix);
	}

	void remove_all()
	{
		std::vector<Attributes> children;

		handles.clear();
		names.clear();
		assert_done(store->list("/", &children));
		for (const Attributes &child : children)
			assert_done(remove_tree(*store, child.name));
		assert_nothing_used(*store);
	}

	Usage usage()
	{
		return usage_of(*store);
	}

	unsigned refusals() const
	{
		return no_space;
	}

private:
	struct Handle {
		std::shared_ptr<File> file;
		Bytes bytes;
	};

	size_t below(size_t bound)
	{
		return rng_below(&fix->rng, bound);
	}

	size_t any_len()
	{
		return below(size_t{ 2 } << below(17));
	}

	/* Few names, so that they collide; of one to four records. */
	std::string any_path()
	{
		constexpr size_t lengths[] = { 1, 1, 1, 2, 3, 64, 65, 128, 200, 255 };
		std::string path;

		if (!names.empty() && below(4)) {
			path = std::next(names.begin(), static_cast<long>(below(names.size())))
				       ->first;
			if (below(2))
				return path;
			if (names[path] && below(10))
				path.erase(path.rfind('/'));
		}
		return path + "/" + std::string(lengths[below(10)], below(2) ? 'a' : 'z');
	}

	int error_of_parents(const std::string &path) const
	{
		for (size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
			const auto parent = names.find(path.substr(0, end));

			if (parent == names.end() || parent->second)
				return parent == names.end() ? ENOENT : ENOTDIR;
		}
		return 0;
	}

	int error_of_finding(const std::string &path) const
	{
		const int error = error_of_parents(path);

		return error || names.count(path) ? error : ENOENT;
	}

	bool has_children(const std::string &path) const
	{
		return names.lower_bound(path + "/") != names.lower_bound(path + "0");
	}

	/* Whether the call worked. It may lack space for @len bytes only if the volume does. */
	bool agree(const Status &status, int expected, size_t len = 0)
	{
		if (!expected && status.error == ENOSPC) {
			assert_true(usage().free_bytes < len + 32 * BLOCK_BYTES);
			no_space++;
			return false;
		}
		assert_gives(status, expected);
		return !expected;
	}

	void open(const std::string &path, Open how)
	{
		int error = how == Open::existing ? error_of_finding(path) : error_of_parents(path);
		std::shared_ptr<File> file;

		if (!error && names.count(path) && !names[path])
			error = EISDIR;
		if (!agree(store->open_file(path, how, &file), error))
			return;
		if (how == Open::anew || !names.count(path))
			names[path] = std::make_shared<std::string>();
		handles.push_back({ file, names[path] });
	}

	void remove(const std::string &path, bool directory)
	{
		int error = error_of_finding(path);

		if (!error && directory != !names[path])
			error = directory ? ENOTDIR : EISDIR;
		if (!error && has_children(path))
			error = ENOTEMPTY;
		assert_gives(directory ? store->remove_directory(path) : store->remove_file(path),
			     error);
		if (!error)
			names.erase(path);
	}

	int error_of_rename(const std::string &from, const std::string &to)
	{
		for (const int error :
		     { error_of_parents(from), error_of_parents(to), error_of_finding(from) })
			if (error)
				return error;
		if (to.rfind(from + "/", 0) == 0)
			return EINVAL;
		if (from == to || !names.count(to))
			return 0;
		if (!names[from] != !names[to])
			return names[from] ? EISDIR : ENOTDIR;
		return has_children(to) ? ENOTEMPTY : 0;
	}

	void rename(const std::string &from, const std::string &to)
	{
		if (!agree(store->rename(from, to), error_of_rename(from, to)) || from == to ||
		    (names[from] && names.count(to) && names[from] == names[to]))
			return;
		for (const auto &[path, bytes] : std::map(names)) {
			if (path != from && path.rfind(from + "/", 0) != 0)
				continue;
			names.erase(path);
			names[to + path.substr(from.size())] = bytes;
		}
	}

	void link(const std::string &from, const std::string &to)
	{
		int error = error_of_finding(from) ? error_of_finding(from) : error_of_parents(to);

		if (!error && (names.count(to) || !names[from]))
			error = names.count(to) ? EEXIST : EPERM;
		if (agree(store->link(from, to), error))
			names[to] = names[from];
	}

	void check_reads(const Handle &handle)
	{
		std::vector<std::string> buffers(below(50));
		std::vector<ReadRequest> requests;

		for (std::string &buffer : buffers) {
			buffer.resize(below(3000));
			requests.push_back({ below(handle.bytes->size() + 100), buffer.data(),
					     buffer.size() });
		}
		assert_done(handle.file->read(requests.data(), requests.size()));
		for (size_t i = 0; i < requests.size(); i++)
			assert_true(buffers[i].substr(0, requests[i].len) ==
				    handle.bytes->substr(
					    std::min(requests[i].offset, handle.bytes->size()),
					    buffers[i].size()));
		assert_true(bytes_of(*handle.file) == *handle.bytes);
	}

	void use(size_t index)
	{
		File &file = *handles[index].file;
		std::string &bytes = *handles[index].bytes;
		const std::string data = random_bytes(&fix->rng, any_len());
		const size_t at = below(bytes.size() + 2000), choice = below(20);

		if (choice < 11) {
			if (agree(file.append(data), 0, data.size()))
				bytes += data;
		} else if (choice < 13) {
			if (agree(file.write(at, data), 0, data.size()) && !data.empty()) {
				bytes.resize(std::max(bytes.size(), at + data.size()));
				bytes.replace(at, data.size(), data);
			}
		} else if (choice < 14) {
			if (agree(file.truncate(at), 0))
				bytes.resize(at);
		} else if (choice < 17) {
			assert_done(file.settle());
		} else {
			check_reads(handles[index]);
		}
	}

	void step()
	{
		const std::string path = any_path();
		const size_t choice = below(30);

		if (choice < 4) {
			open(path, static_cast<Open>(below(3)));
		} else if (choice < 7) {
			remove(path, choice == 4);
		} else if (choice < 9) {
			rename(path, any_path());
		} else if (choice < 10) {
			link(path, any_path());
		} else if (choice < 11) {
			if (agree(store->make_directory(path),
				  names.count(path) ? EEXIST : error_of_parents(path)))
				names[path] = nullptr;
		} else if (!handles.empty()) {
			use(below(handles.size()));
		}
		if (handles.size() > 6)
			handles.erase(handles.begin() + static_cast<long>(below(handles.size())));
	}

	/* A second store sees what a kill would leave: every change, and no space that is lost. */
	void check_durable()
	{
		const auto other = open_store(fix, Mode::read);
		const Usage usage = usage_of(*other);
		std::vector<Attributes> found;
		std::set<uint64_t> counted;
		uint64_t used = 0;
		size_t seen = 0;

		assert_done(walk(*other, "/", &found));
		for (const Attributes &each : found) {
			if (counted.insert(each.id).second)
				used += round_up(each.size, UNIT_BYTES);
			if (each.name == "/" || each.name == "/ballast")
				continue;
			assert_true(names.count(each.name));
			const Bytes bytes = names[each.name];

			seen++;
			assert_true(each.is_directory == !bytes);
			if (!bytes)
				continue;
			assert_true(bytes_of(*open_file(*other, each.name, Open::existing)) ==
				    *bytes);
			assert_int_equal(each.links, std::count_if(names.begin(), names.end(),
								   [&](const auto &name) {
									   return name.second ==
										  bytes;
								   }));
		}
		assert_int_equal(seen, names.size());
		assert_int_equal(usage.free_bytes + usage.table_bytes + used, usage.size_bytes);
	}

	struct fixture *const fix;
	std::unique_ptr<Store> store;
	std::map<std::string, Bytes> names;
	std::vector<Handle> handles;
	unsigned no_space = 0;
};

void store_matches_its_model_when_roomy_full_and_grown(void **state)
{
	struct fixture *const fix = start(state);
	Model model(fix);

	model.run(test_rounds(3000));
	model.remove_all();

	model.fill(300 * KIB);
	model.run(test_rounds(3000));
	for (const unsigned before = model.refusals(); model.refusals() < before + 10;)
		model.run(100);

	const Usage full = model.usage();

	grow(fix, MEMBER_BYTES + 4 * MIB, 0);
	assert_true(model.usage().free_bytes >= full.free_bytes + 4 * MIB);
	model.fill(MIB);
	model.run(test_rounds(1000));
	model.reopen();
	model.remove_all();
	model.reopen();
	model.remove_all();
}

} // namespace
} // namespace pmraid_rocksdb

int main()
{
	using namespace pmraid_rocksdb;
	const struct shape shapes[] = {
		shape_of(PMRAID_LEVEL_0, 2),	      shape_of(PMRAID_LEVEL_1, 2),
		shape_of(PMRAID_LEVEL_5, 3),	      shape_of(PMRAID_LEVEL_5, 4, 4 * KIB),
		shape_of(PMRAID_LEVEL_1, 2, 0, true), shape_of(PMRAID_LEVEL_6, 4, 16 * KIB, true),
	};

	return RUN_FOR_SHAPES(store_matches_its_model_when_roomy_full_and_grown, shapes);
}
