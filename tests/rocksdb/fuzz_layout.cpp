/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The input is a header, as its difference from a good one, and then the start of the table. The
 * records' checks are put right, so that it is what they say that is tried.
 */
#include <endian.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>

#include "copy.h"

#define require(condition) ((condition) ? (void)0 : broken(__LINE__, #condition))

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

namespace pmraid_rocksdb
{
namespace
{

constexpr size_t TABLE_BYTES = 3 * BLOCK_BYTES, INPUT_BYTES = RECORD_BYTES + TABLE_BYTES;
constexpr uint8_t UNSEALED = 0xff; /* as a record's first byte */

struct pmraid *vol;
uint64_t salt; /* new for each input, which voids what earlier ones left */
char sample[INPUT_BYTES];
unsigned opened, refused, salvaged;

[[noreturn]] void broken(int line, const char *condition)
{
	fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, line, condition);
	abort();
}

/* Of a byte of the input's table. A second block is the first thing to go past the reserve. */
uint64_t address_of(size_t at)
{
	return at < BLOCK_BYTES ? FIRST_BLOCK + at : RESERVE_END + at - BLOCK_BYTES;
}

void put_file(Store &store, const std::string &path, size_t len)
{
	std::shared_ptr<File> file;

	require(store.open_file(path, Open::or_create, &file).ok());
	require(file->append(std::string(len, 's')).ok() && file->settle().ok());
}

/* Two blocks of the table, with records of every kind. */
void make_sample()
{
	std::unique_ptr<Store> store;

	require(Store::open(vol, Mode::write, &store).ok());
	require(store->make_directory("/d").ok() && store->make_directory("/d/e").ok());
	for (unsigned i = 0; i < 15; i++)
		put_file(*store, "/d/" + std::to_string(i), 0);
	for (unsigned i = 0; i < 10; i++) {
		put_file(*store, "/d/0", UNIT_BYTES);
		put_file(*store, "/d/e/" + std::string(140, 'n'), 500);
	}
	require(store->link("/d/0", "/link").ok() && store->remove_file("/d/1").ok());
	for (size_t at = 0; at < TABLE_BYTES; at += BLOCK_BYTES)
		require(!pmraid_read(vol, sample + RECORD_BYTES + at, BLOCK_BYTES, address_of(at)));
	for (size_t at = 0; at < INPUT_BYTES; at += RECORD_BYTES)
		sample[at] = 0;
}

uint64_t word_at(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

void seal(char *record, uint64_t address)
{
	const uint64_t length = encode_length(salt, word_at(record + 24),
					      word_at(record + LENGTH_AT) & MAX_FILE_BYTES);

	if (address % BLOCK_BYTES == 0) {
		const uint64_t stored = htole64(salt);

		memcpy(record + 24, &stored, sizeof(stored));
	}
	const uint64_t check = htole64(XXH64(record + 16, RECORD_BYTES - 16, salt + address));

	memcpy(record, &check, sizeof(check));
	memcpy(record + LENGTH_AT, &length, sizeof(length));
}

void install(const uint8_t *data, size_t size)
{
	std::string input(reinterpret_cast<const char *>(data), size);
	char header[RECORD_BYTES];

	input.resize(INPUT_BYTES);
	salt += UINT64_C(1) << 32;
	encode_header(salt, header);
	for (size_t i = 0; i < RECORD_BYTES; i++)
		header[i] = static_cast<char>(header[i] ^ input[i]);
	for (size_t at = 0; at < TABLE_BYTES; at += RECORD_BYTES)
		if (static_cast<uint8_t>(input[RECORD_BYTES + at]) != UNSEALED)
			seal(&input[RECORD_BYTES + at], address_of(at));
	require(!pmraid_write(vol, header, sizeof(header), 0, 0));
	for (size_t at = 0; at < TABLE_BYTES; at += BLOCK_BYTES)
		require(!pmraid_write(vol, &input[RECORD_BYTES + at], BLOCK_BYTES, address_of(at),
				      0));
}

/* Reads both ends of each file. */
std::vector<Attributes> survey(Store &store)
{
	std::vector<Attributes> found;

	require(walk(store, "/", &found).ok());
	for (const Attributes &each : found) {
		std::shared_ptr<File> file;
		char bytes[2][2000];
		ReadRequest ends[] = { { 0, bytes[0], 2000 }, { each.size - 1, bytes[1], 2000 } };

		if (each.is_directory)
			continue;
		require(each.size <= pmraid_size(vol));
		require(store.open_file(each.name, Open::existing, &file).ok());
		require(file->read(ends, 2).ok() && ends[1].len == (each.size != 0));
	}
	return found;
}

/* Whatever opens can be changed, opens again the same, and gives back all of its space. */
void use(std::unique_ptr<Store> store)
{
	Usage usage = {};

	for (const Attributes &each : survey(*store)) {
		std::shared_ptr<File> file;

		if (each.size && store->open_file(each.name, Open::existing, &file).ok()) {
			const Status status = file->append(std::string(600, 'f'));

			require(status.ok() || status.error == ENOSPC);
		}
	}
	const std::vector<Attributes> before = survey(*store);

	store.reset();
	require(Store::open(vol, Mode::write, &store).ok());
	const std::vector<Attributes> after = survey(*store);

	require(before.size() == after.size());
	for (size_t i = after.size() - 1; i; i--) {
		require(before[i].name == after[i].name && before[i].size == after[i].size);
		require(remove_tree(*store, after[i].name).ok());
	}
	require(store->usage(&usage).ok());
	require(usage.free_bytes == usage.size_bytes - RESERVE_END);
}

void finish()
{
	fprintf(stderr, "reached opened %u\nreached refused %u\nreached salvaged %u\n", opened,
		refused, salvaged);
	pmraid_close(vol);
}

} // namespace
} // namespace pmraid_rocksdb

using namespace pmraid_rocksdb;

extern "C" int LLVMFuzzerInitialize(int *, char ***)
{
	const char *const directory = getenv("PMRAID_FUZZ_DIR");
	struct pmraid_create_opts opts = {};

	require(directory);
	const std::string path = std::string(directory) + "/member";
	const char *const member = path.c_str();

	opts.sz = sizeof(opts);
	opts.flags = PMRAID_CREATE_FORCE | PMRAID_OPEN_NO_THREAD;
	opts.level = PMRAID_LEVEL_0;
	opts.member_bytes = 32 << 20;
	require(!pmraid_create(&vol, &member, 1, &opts));
	make_sample();
	return atexit(finish);
}

/* Changes one word, or copies one from the same field of another record, or a whole record. */
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
					  unsigned seed)
{
	std::mt19937 random(seed);
	const size_t to = random() % (RECORD_BYTES + 2 * BLOCK_BYTES) / 8 * 8;
	const size_t from = random() % (INPUT_BYTES / RECORD_BYTES) * RECORD_BYTES;
	const size_t field = to % RECORD_BYTES, choice = random() % 8;

	require(max_size >= INPUT_BYTES);
	if (size != INPUT_BYTES || random() % 16 == 0)
		memcpy(data, sample, INPUT_BYTES);
	if (!choice)
		memmove(data + to - field, data + from, RECORD_BYTES);
	else if (choice < 4)
		memmove(data + to, data + from + field, 8);
	else
		LLVMFuzzerMutate(data + to, 8, 8);
	return INPUT_BYTES;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	std::unique_ptr<Store> store;

	install(data, size);
	const Status status = Store::open(vol, Mode::write, &store);

	if (status.ok()) {
		opened++;
		use(std::move(store));
		return 0;
	}
	refused++;
	require(status.error == EUCLEAN || status.error == EEXIST);
	/* A salvage may search all of the volume, so only some inputs get one. */
	if (std::accumulate(data, data + size, 0U) % 4 == 0 &&
	    Store::open(vol, Mode::salvage, &store).ok()) {
		salvaged++;
		survey(*store);
	}
	return 0;
}
