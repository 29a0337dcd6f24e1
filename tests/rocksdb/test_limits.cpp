/* SPDX-License-Identifier: BSD-3-Clause */
/* Many files, a full volume, many threads, and the volumes that a process shares. */
#include <sys/stat.h>

#include <thread>

#include "mount.h"
#include "store_test.h"

namespace pmraid_rocksdb
{
namespace
{

void a_hundred_thousand_small_files_fit_in_80_mib(void **state)
{
	struct fixture *const fix = start(state);
	const unsigned count = test_is_quick() ? 5000 : 100000;
	std::vector<Attributes> children;

	grow(fix, 88 * MIB, 0);
	assert_true(pmraid_size(fix->vol) <= 80 * MIB);
	auto store = open_store(fix);

	for (unsigned i = 0; i < count; i++)
		put_file(*store, std::to_string(i) + ".sst", std::to_string(i) + ".sst");
	store.reset();
	store = open_store(fix);
	assert_done(store->list("/", &children));
	assert_int_equal(children.size(), count);
	for (const Attributes &child : children) {
		assert_true(bytes_of(*open_file(*store, child.name, Open::existing)) == child.name);
		assert_done(store->remove_file(child.name));
	}
	assert_nothing_used(*store);
}

void a_full_volume_allows_renames_and_deletes(void **state)
{
	struct fixture *const fix = start(state);
	auto store = open_store(fix);
	auto big = open_file(*store, "/big", Open::anew);
	unsigned names = 0;

	for (size_t len = MIB; len; len /= 2)
		while (big->append(std::string(len, 'x')).ok())
			continue;
	assert_int_equal(big->size(), fix->size - RESERVE_END);
	assert_says(big->append("x"), "pmraid grow");
	while (store->link("/big", std::to_string(names)).ok())
		names++;
	assert_in_range(names, 400, 500);
	assert_gives(store->make_directory("/d"), ENOSPC);
	assert_gives(store->rename("/big", std::string(100, 'n')), ENOSPC);
	assert_done(store->rename("/big", "/large"));

	big.reset();
	store.reset();
	store = open_store(fix);
	big = open_file(*store, "/large", Open::existing);
	assert_done(store->remove_file("/large"));
	while (names)
		assert_done(store->remove_file(std::to_string(--names)));
	assert_int_equal(usage_of(*store).free_bytes, 0);
	assert_nothing_used(*open_store(fix, Mode::read));
	big.reset();
	assert_nothing_used(*store);

	/* The new file's zeros lie where the old one's bytes did. */
	big = open_file(*store, "/holes", Open::anew);
	assert_done(big->write(MIB, "y"));
	assert_true(bytes_of(*big) == std::string(MIB, '\0') + "y");
}

void names_and_sizes_have_limits(void **state)
{
	const auto store = open_store(start(state));
	const auto file = open_file(*store, "relative", Open::anew);
	Attributes found;

	assert_gives(store->make_directory(std::string(256, 'n')), ENAMETOOLONG);
	assert_gives(store->make_directory(std::string("a\0b", 3)), EINVAL);
	assert_gives(store->stat("", &found), ENOENT);
	assert_gives(store->remove_directory("/"), EBUSY);
	assert_gives(store->rename("/", "/x"), EBUSY);
	assert_done(store->stat("//../x/.././relative", &found));
	assert_gives(file->truncate(MAX_FILE_BYTES + 1), EFBIG);
	assert_gives(file->write(UINT64_MAX, "xx"), EFBIG);
	assert_gives(file->truncate(MAX_FILE_BYTES), ENOSPC);
	assert_int_equal(file->size(), 0);
	assert_nothing_used(*store);
}

void a_small_append_takes_two_writes(void **state)
{
	const auto store = open_store(start(state, shape_of(PMRAID_LEVEL_1, 2)));
	const auto file = open_file(*store, "/wal", Open::anew);
	struct pmraid_costs before = { sizeof(before), 0, 0 }, after = before;

	assert_ok(pmraid_get_thread_costs(&before));
	for (unsigned i = 0; i < 10000; i++)
		assert_done(file->append(std::string(100, 'r')));
	assert_ok(pmraid_get_thread_costs(&after));
	assert_in_range(after.fences - before.fences, 20000, 23000);
}

/* Each byte of a file is its id's, so any other has come from space that was reused too early. */
bool churn(Store &store, unsigned stream, unsigned steps)
{
	struct rng rng = rng_stream(stream);
	const auto any_path = [&] { return std::to_string(rng_below(&rng, 5)); };
	std::shared_ptr<File> file;
	std::string bytes;

	for (unsigned i = 0; i < steps; i++) {
		const uint64_t choice = file ? rng_below(&rng, 20) : 0;
		const char mark = file ? static_cast<char>(file->id % 255 + 1) : '\0';
		size_t len = rng_below(&rng, 20000);
		Status status;

		if (choice < 3) {
			status = store.open_file(any_path(), choice ? Open::or_create : Open::anew,
						 &file);
		} else if (choice == 3) {
			status = store.remove_file(any_path());
		} else if (choice == 4) {
			status = store.rename(any_path(), any_path());
		} else if (choice == 5) {
			status = store.link(any_path(), any_path());
		} else if (choice == 6) {
			status = rng_below(&rng, 2) ? file->truncate(0) : file->settle();
		} else if (choice < 13) {
			status = file->append(std::string(len, mark));
		} else {
			bytes.resize(len);
			status = file->read(rng_below(&rng, file->size()), bytes.data(), &len);
			if (bytes.find_first_not_of(mark) < len)
				return false;
		}
		if (!status.ok() && status.error != ENOENT && status.error != EEXIST)
			return false;
	}
	return true;
}

void threads_share_files_that_come_and_go(void **state)
{
	struct fixture *const fix = start(state, shape_of(PMRAID_LEVEL_5, 3));
	const auto store = open_store(fix);
	const unsigned steps = test_rounds(5000);
	std::vector<std::thread> threads;
	std::atomic<unsigned> failed{ 0 };

	for (unsigned i = 1; i <= 4; i++)
		threads.emplace_back([&, i] { failed += !churn(*store, i, steps); });
	const int grown = try_grow(fix, MEMBER_BYTES + 2 * MIB, 0, 0);

	for (std::thread &thread : threads)
		thread.join();
	assert_ok(grown);
	finish_grow(fix);
	assert_int_equal(failed, 0);
	assert_true(tree_of(*store) == tree_of(*open_store(fix, Mode::read)));
	for (const auto &file : tree_of(*store))
		assert_done(store->remove_file(file.first));
	assert_nothing_used(*store);
}

Status mount_uri(const std::string &rest, std::shared_ptr<Mount> *mounted)
{
	Request request;
	const Status status = parse_uri("pmraid://" + rest, &request);

	return status.ok() ? mount(request, mounted) : status;
}

void a_process_shares_a_volume_but_not_its_copy(void **state)
{
	struct fixture *const fix = start(state, shape_of(PMRAID_LEVEL_1, 2));
	const std::string dir = fix->dir.text, copy = dir + "/odd,?";
	std::shared_ptr<Mount> one, other;
	std::shared_ptr<void> lock, second;

	assert_done(try_store(fix));
	fixture_close(fix);
	assert_sys(mkdir(copy.c_str(), 0700));
	file_copy(fix->members[0], (copy + "/a").c_str());

	assert_done(mount_uri(dir + "?prefault=on&timeout=500ms", &one));
	assert_done(mount_uri(std::string(fix->members[1]) + "," + fix->members[0], &other));
	assert_ptr_equal(one.get(), other.get());
	assert_done(one->store->lock_file("/LOCK", &lock));
	assert_gives(other->store->lock_file("LOCK", &second), ENOLCK);
	assert_false(one->store->retire());
	lock.reset();
	assert_done(other->store->lock_file("LOCK", &second));
	second.reset();

	assert_says(mount_uri(dir + "/odd,%3F", &other), "degraded=1");
	assert_done(mount_uri(dir + "/odd,%3F?degraded=1", &other));
	assert_true(tree_of(*other->store).empty());

	one.reset();
	assert_done(mount_uri(dir + "?readonly=1", &one));
	assert_gives(one->store->remove_file("/LOCK"), EROFS);
	assert_gives(mount_uri(dir, &other), EBUSY);
}

void bad_uris_are_explained(void **)
{
	const std::pair<const char *, const char *> cases[] = {
		{ "", "is missing" },
		{ "a,,b", "is missing" },
		{ "a%4", "not an escape" },
		{ "a%00", "not an escape" },
		{ "a%-1", "not an escape" },
		{ "a?degrade=1", "no parameter 'degrade'" },
		{ "a?degraded", "neither on nor off" },
		{ "a?salvage=2", "neither on nor off" },
		{ "a?degraded=1&degraded=0", "twice" },
		{ "a?timeout=soon", "is not a time" },
	};
	Request request;

	for (const auto &[rest, why] : cases) {
		const Status status = parse_uri(std::string("pmraid://") + rest, &request);

		assert_gives(status, EINVAL);
		assert_says(status, why);
	}
	assert_gives(parse_uri("/plain/path", &request), EINVAL);
}

int leak_and_exit(void *dir)
{
	static auto *const mounted = new std::shared_ptr<Mount>;

	assert_done(mount_uri(static_cast<const char *>(dir), mounted));
	put_file(*(*mounted)->store, "/kept", "bytes");
	exit(0);
}

void an_exit_closes_a_volume_that_was_never_released(void **state)
{
	struct fixture *const fix = start(state);

	fixture_close(fix);
	assert_int_equal(child_run(leak_and_exit, fix->dir.text), 0);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_true(tree_of(*open_store(fix, Mode::read)) == Tree({ { "/kept", "bytes" } }));
}

} // namespace
} // namespace pmraid_rocksdb

/* With an argument it runs the test of threads, and without one the others. */
int main(int argc, char *[])
{
	using namespace pmraid_rocksdb;
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(an_exit_closes_a_volume_that_was_never_released),
		FIXTURE_TEST(a_hundred_thousand_small_files_fit_in_80_mib),
		FIXTURE_TEST(a_full_volume_allows_renames_and_deletes),
		FIXTURE_TEST(names_and_sizes_have_limits),
		FIXTURE_TEST(a_small_append_takes_two_writes),
		FIXTURE_TEST(threads_share_files_that_come_and_go),
		FIXTURE_TEST(a_process_shares_a_volume_but_not_its_copy),
		cmocka_unit_test(bad_uris_are_explained),
	};

	(argc > 1 ? cmocka_set_test_filter : cmocka_set_skip_filter)("threads_*");
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
