/* SPDX-License-Identifier: BSD-3-Clause */
/* Volumes that are not ours, and metadata that is wrong or lost. */
#include <endian.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "store_test.h"

namespace pmraid_rocksdb
{
namespace
{

constexpr size_t IMAGE_BYTES = 256 * KIB;

std::string read_volume(struct fixture *fix, uint64_t offset, size_t len)
{
	std::string bytes(len, '\0');

	assert_ok(pmraid_read(fix->vol, bytes.data(), len, offset));
	return bytes;
}

void write_volume(struct fixture *fix, uint64_t offset, const std::string &bytes)
{
	assert_ok(pmraid_write(fix->vol, bytes.data(), bytes.size(), offset, 0));
}

uint64_t salt_of(struct fixture *fix)
{
	return decode_header(read_volume(fix, 0, RECORD_BYTES).data()).salt;
}

/* Every record that passes its check. */
std::vector<Record> records_of(struct fixture *fix)
{
	const std::string image = read_volume(fix, 0, IMAGE_BYTES);
	const uint64_t salt = salt_of(fix);
	std::vector<Record> records;

	for (uint64_t at = FIRST_BLOCK; at < IMAGE_BYTES; at += RECORD_BYTES) {
		const Record record = decode_record(salt, at, &image[at]);

		if (record.kind != Kind::damaged)
			records.push_back(record);
	}
	return records;
}

Record name_record(struct fixture *fix, const std::string &name)
{
	for (const Record &record : records_of(fix))
		if (record.kind == Kind::name &&
		    std::string(record.text.data(), record.count) == name)
			return record;
	fail_test("nothing is called %s", name.c_str());
}

Record file_record(struct fixture *fix, const std::string &name)
{
	const uint64_t at = name_record(fix, name).target;

	return decode_record(salt_of(fix), at, read_volume(fix, at, RECORD_BYTES).data());
}

/* Records of every kind, in three blocks. */
Tree populate(struct fixture *fix)
{
	const auto store = open_store(fix);

	assert_done(store->make_directory("/d"));
	assert_done(store->make_directory("/d/e"));
	put_file(*store, "/d/e/" + std::string(150, 'n'), "long");
	put_file(*store, "/d/woven", "");
	for (unsigned i = 0; i < 35; i++) {
		const auto woven = open_file(*store, "/d/woven", Open::existing);

		put_file(*store, "/d/f" + std::to_string(i), random_bytes(&fix->rng, 700));
		assert_done(woven->append(random_bytes(&fix->rng, i < 10 ? UNIT_BYTES : 0)));
		assert_done(woven->settle());
	}
	return tree_of(*store);
}

/* Checks that each file of a salvage has its own bytes. Returns how many paths are missing. */
size_t check_salvage(struct fixture *fix, const Tree &truth)
{
	const auto store = open_store(fix, Mode::salvage);
	const auto last_name = [](const std::string &path) { return path.substr(path.rfind('/')); };
	const Tree tree = tree_of(*store);

	for (const auto &found : tree)
		assert_true(std::any_of(truth.begin(), truth.end(), [&](const auto &file) {
			return last_name(file.first) == last_name(found.first) &&
			       file.second == found.second;
		}));
	assert_gives(store->make_directory("/new"), EROFS);
	return truth.size() - tree.size();
}

void other_data_is_refused_and_kept(void **state)
{
	struct fixture *const fix = start(state);

	assert_gives(try_store(fix, Mode::read), EROFS);
	for (const uint64_t at : { UINT64_C(0), UINT64_C(1080), fix->size / 2, fix->size - 1 }) {
		write_volume(fix, at, "S");
		const uint64_t before = scratch_digest(fix->dir.text);

		assert_gives(try_store(fix), EEXIST);
		assert_says(try_store(fix), ("offset " + std::to_string(at) + ",").c_str());
		assert_int_equal(scratch_digest(fix->dir.text), before);
		assert_ok(pmraid_zero(fix->vol, 1, at, 0));
	}
	write_volume(fix, 0, "pmraid sqlite");
	assert_says(try_store(fix), "a SQLite database");
	assert_ok(pmraid_zero(fix->vol, 16, 0, 0));
	assert_nothing_used(*open_store(fix));
}

void a_newer_layout_is_refused(void **state)
{
	struct fixture *const fix = start(state);

	assert_done(try_store(fix));
	std::string header = read_volume(fix, 0, RECORD_BYTES);

	header[16] = 2;
	const uint64_t check = htole64(XXH64(header.data(), 120, 0));

	memcpy(&header[120], &check, sizeof(check));
	write_volume(fix, 0, header);
	assert_gives(try_store(fix), ENOTSUP);
	assert_gives(try_store(fix, Mode::salvage), ENOTSUP);
	assert_says(try_store(fix), "layout 2");
}

void a_flipped_bit_is_found_and_costs_one_file(void **state)
{
	struct fixture *const fix = start(state);
	const Tree truth = populate(fix);
	std::vector<Record> records = records_of(fix);

	records.emplace_back(); /* the header */
	for (const Record &record : records) {
		const std::string good = read_volume(fix, record.address, RECORD_BYTES);
		std::string bad = good;
		size_t byte = rng_below(&fix->rng, RECORD_BYTES);

		/* Only a file has a length. */
		if (record.kind == Kind::file && rng_below(&fix->rng, 2))
			byte = LENGTH_AT + byte % 8;
		else if (record.kind != Kind::file && byte / 8 == LENGTH_AT / 8)
			byte = 0;
		bad[byte] = static_cast<char>(bad[byte] ^ 1 << rng_below(&fix->rng, 8));
		write_volume(fix, record.address, bad);
		assert_gives(try_store(fix), EUCLEAN);
		assert_in_range(check_salvage(fix, truth), 0,
				record.kind != Kind::free && record.kind != Kind::link);
		write_volume(fix, record.address, good);
	}
	assert_true(tree_of(*open_store(fix)) == truth);
}

/* Each passes its check, as an old version of a record would. */
void records_that_contradict_others_are_found(void **state)
{
	struct fixture *const fix = start(state);
	const Tree truth = populate(fix);
	const Record name = name_record(fix, "f1"), file = file_record(fix, "f1");
	const Record other = file_record(fix, "f2"), link = records_of(fix)[0];
	const auto refused = [&](Record record, const char *why, const auto &change) {
		const std::string good = read_volume(fix, record.address, RECORD_BYTES);
		std::string bad = good;

		change(record);
		encode_record(salt_of(fix), record, bad.data());
		write_volume(fix, record.address, bad);
		assert_gives(try_store(fix), EUCLEAN);
		assert_says(try_store(fix), why);
		assert_in_range(check_salvage(fix, truth), 0, 2);
		write_volume(fix, record.address, good);
	};

	refused(file, "used twice", [&](Record &r) { r.extents = other.extents; });
	refused(file, "used twice", [](Record &r) { r.extents[0].offset = FIRST_BLOCK; });
	refused(file, "outside", [&](Record &r) { r.extents[0].offset = fix->size - UNIT_BYTES; });
	refused(file, "outside", [](Record &r) { r.extents[0].offset = -UNIT_BYTES; });
	refused(file, "too few extents", [](Record &r) { r.length = MAX_FILE_BYTES; });
	refused(file_record(fix, "woven"), "no more extents",
		[](Record &r) { r.next = r.address; });
	refused(name, "not there", [&](Record &r) { r.target = other.address; });
	refused(name, "invalid", [](Record &r) { r.text[0] = '/'; });
	refused(name, "invalid", [](Record &r) { r.text[0] = r.text[1] = '.'; });
	refused(name, "invalid", [](Record &r) { r.next = r.address; });
	refused(name_record(fix, "f34"), "taken", [](Record &r) {
		r.text[2] = '3';
		r.id++;
	});
	refused(name_record(fix, "d"), "directory that is not there",
		[&](Record &r) { r.parent = name_record(fix, "e").id; });
	refused(link, "backwards", [](Record &r) { r.next = r.address; });
	refused(link, "out of the volume", [&](Record &r) { r.next = fix->size; });
	assert_true(tree_of(*open_store(fix)) == truth);
}

void lose_page(struct fixture *fix, uint64_t offset)
{
	const struct place place = place_of(fix, offset);
	char byte;

	sigbus_use_library();
	poison_slots(fix, SLOT(place.slot) | place.guards, place.at);
	assert_refused(pmraid_read(fix->vol, &byte, 1, offset), EIO);
}

void a_lost_block_of_the_table_costs_only_its_files(void **state)
{
	struct fixture *const fix = start(state, shape_of(PMRAID_LEVEL_1, 2));
	const Tree truth = populate(fix);

	lose_page(fix, name_record(fix, "f20").address / BLOCK_BYTES * BLOCK_BYTES);
	assert_gives(try_store(fix), EUCLEAN);
	assert_says(try_store(fix), "salvage=1");
	assert_in_range(check_salvage(fix, truth), 1, 18);
}

void lost_bytes_fail_one_file_until_it_is_deleted(void **state)
{
	struct fixture *const fix = start(state, shape_of(PMRAID_LEVEL_1, 2));
	const auto store = open_store(fix);
	std::string bytes = random_bytes(&fix->rng, 64 * KIB);
	size_t len = bytes.size();
	unsigned skipped = 0;

	put_file(*store, "/hit", bytes);
	put_file(*store, "/spared", "whole");
	lose_page(fix, file_record(fix, "hit").extents[0].offset + 8 * KIB);
	assert_gives(open_file(*store, "/hit", Open::existing)->read(0, bytes.data(), &len), EIO);
	assert_done(copy_out(*store, "/", path_join(fix->dir.text, "out").text,
			     [&](const Status &) { skipped++; }));
	assert_int_equal(skipped, 1);
	assert_false(file_exists(path_join(fix->dir.text, "out/hit").text));
	assert_int_equal(file_size(path_join(fix->dir.text, "out/spared").text), 5);

	assert_done(store->remove_file("/hit"));
	put_file(*store, "/new", bytes);
	assert_true(tree_of(*store) == Tree({ { "/new", bytes }, { "/spared", "whole" } }));
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);
}

/* A small file would leave the rest of its unit lost, and such rests fill the volume's list. */
void lost_space_heals_when_it_is_freed_or_taken(void **state)
{
	struct fixture *const fix = start(state, shape_of(PMRAID_LEVEL_1, 2));
	const auto store = open_store(fix);

	put_file(*store, "/hit", random_bytes(&fix->rng, 64 * KIB));
	lose_page(fix, file_record(fix, "hit").extents[0].offset);
	assert_done(store->remove_file("/hit"));
	assert_int_equal(volume_info(fix->vol).lost_bytes, 0);

	lose_page(fix, RESERVE_END);
	const uint64_t lost = volume_info(fix->vol).lost_bytes;

	put_file(*store, "/small", "x");
	assert_int_equal(volume_info(fix->vol).lost_bytes, lost - UNIT_BYTES);
}

/* A handle that cannot write stands for any write of metadata whose outcome is not known. */
void a_failed_commit_stops_changes_but_not_reads(void **state)
{
	struct fixture *const fix = start(state);
	const Tree truth = populate(fix);

	fixture_open(fix, PMRAID_OPEN_READONLY);
	const auto store = open_store(fix);

	assert_gives(store->remove_file("/d/f1"), EIO);
	assert_says(store->rename("/d", "/g"), "an earlier write");
	assert_says(open_file(*store, "/d/f2", Open::existing)->append("x"), "an earlier write");
	assert_true(tree_of(*store) == truth);
}

} // namespace
} // namespace pmraid_rocksdb

int main()
{
	using namespace pmraid_rocksdb;
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(other_data_is_refused_and_kept),
		FIXTURE_TEST(a_newer_layout_is_refused),
		FIXTURE_TEST(a_flipped_bit_is_found_and_costs_one_file),
		FIXTURE_TEST(records_that_contradict_others_are_found),
		FIXTURE_TEST(a_lost_block_of_the_table_costs_only_its_files),
		FIXTURE_TEST(lost_bytes_fail_one_file_until_it_is_deleted),
		FIXTURE_TEST(lost_space_heals_when_it_is_freed_or_taken),
		FIXTURE_TEST(a_failed_commit_stops_changes_but_not_reads),
	};

	sigbus_setup();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
