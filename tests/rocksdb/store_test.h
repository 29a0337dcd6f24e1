/* SPDX-License-Identifier: BSD-3-Clause */
/* A store on a fixture's volume. Include it last: cmocka has macros named fail and skip. */
#ifndef ROCKSDB_STORE_TEST_H
#define ROCKSDB_STORE_TEST_H

#include <cstring>

#include "copy.h"

extern "C" {
#define _Noreturn [[noreturn]]
#include "injury.h"
#include "process.h"
#include "reshape.h"
#undef _Noreturn
}

#define assert_done(call) check_status((call), 0, #call, __FILE__, __LINE__)
#define assert_gives(call, error) check_status((call), (error), #call, __FILE__, __LINE__)

namespace pmraid_rocksdb
{

inline void check_status(const Status &status, int error, const char *call, const char *file,
			 int line)
{
	if (status.error != error)
		fail_test_at(file, line, "%s gave %d, not %d: %s", call, status.error, error,
			     status.message.c_str());
}

inline void assert_says(const Status &status, const char *text)
{
	if (status.message.find(text) == std::string::npos)
		fail_test("'%s' lacks '%s'", status.message.c_str(), text);
}

inline struct shape shape_of(enum pmraid_level level, unsigned members, uint64_t page_bytes = 0,
			     bool checksums = false)
{
	return { level, members, 0, page_bytes, checksums, false, level == PMRAID_LEVEL_1 };
}

inline struct fixture *start(void **state, struct shape shape = shape_of(PMRAID_LEVEL_0, 1))
{
	auto *const fix = static_cast<struct fixture *>(*state);

	if (!fix->shape.members)
		fix->shape = shape;
	fixture_create(fix);
	return fix;
}

inline std::unique_ptr<Store> open_store(struct fixture *fix, Mode mode = Mode::write)
{
	std::unique_ptr<Store> store;

	assert_done(Store::open(fix->vol, mode, &store));
	return store;
}

inline Status try_store(struct fixture *fix, Mode mode = Mode::write)
{
	std::unique_ptr<Store> store;

	return Store::open(fix->vol, mode, &store);
}

inline std::shared_ptr<File> open_file(Store &store, const std::string &path, Open how)
{
	std::shared_ptr<File> file;

	assert_done(store.open_file(path, how, &file));
	return file;
}

inline std::string random_bytes(struct rng *rng, size_t len)
{
	std::string bytes(len, '\0');

	rng_fill(rng, bytes.data(), len);
	return bytes;
}

inline void put_file(Store &store, const std::string &path, const std::string &bytes)
{
	const auto file = open_file(store, path, Open::anew);

	assert_done(file->append(bytes));
	assert_done(file->settle());
}

inline std::string bytes_of(const File &file)
{
	std::string bytes(file.size() + 1, '?');
	size_t len = bytes.size();

	assert_done(file.read(0, bytes.data(), &len));
	bytes.resize(len);
	return bytes;
}

/* Each path's bytes. A directory's path ends in a slash. */
using Tree = std::map<std::string, std::string>;

inline Tree tree_of(Store &store)
{
	std::vector<Attributes> found;
	Tree tree;

	assert_done(walk(store, "/", &found));
	for (const Attributes &each : found)
		if (!each.is_directory)
			tree[each.name] = bytes_of(*open_file(store, each.name, Open::existing));
		else if (each.name != "/")
			tree[each.name + "/"] = "";
	return tree;
}

inline Usage usage_of(Store &store)
{
	Usage usage = {};

	assert_done(store.usage(&usage));
	return usage;
}

inline void assert_nothing_used(Store &store)
{
	const Usage usage = usage_of(store);

	assert_int_equal(usage.free_bytes, usage.size_bytes - RESERVE_END);
}

} // namespace pmraid_rocksdb

#endif
