// SPDX-License-Identifier: BSD-3-Clause
/*
 * A mirrored key-value store with one shard for each NUMA node. Each shard has a thread beside it,
 * so no access leaves its node, and an update is atomic, so a crash needs no repair of ours.
 *
 *	c++ -std=c++17 -pthread kv.cpp $(pkg-config --cflags --libs libpmraid) -o kv
 *	./kv /dev/shm					two files, and so one shard
 *	./kv dax0.0 dax1.0 dax2.0 dax3.0		blank devices, at least two on each node
 */
#include <libpmraid.h>

#include <cstdio>
#include <future>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

namespace
{

using volume = std::unique_ptr<pmraid, decltype(&pmraid_close)>;
constexpr uint64_t KEYS = 1000;

void must(int err)
{
	if (err)
		throw std::runtime_error(pmraid_errormsg());
}

template <typename T> T sized()
{
	T blank{};

	blank.sz = sizeof(blank);
	return blank;
}

/* 256 bytes, the unit of Optane's media. A new volume reads as zeros, so all are unused. */
struct entry {
	uint64_t used, key;
	char value[240];
};

/* One zone, for one thread: the number of keys, and then a hash table with linear probing. */
class shard
{
      public:
	shard(pmraid *handle, unsigned index) : vol(handle)
	{
		must(pmraid_zone_get_info(vol, index, &zone));
		/* Where the node is unknown, this leaves the thread as it is. */
		must(pmraid_bind_thread(vol, zone.offset));
	}

	uint64_t size() const
	{
		uint64_t count;

		must(pmraid_read(vol, &count, sizeof(count), zone.offset));
		return count;
	}

	std::optional<std::string> get(uint64_t key) const
	{
		entry found;

		find(key, found);
		return found.used ? std::optional<std::string>(found.value) : std::nullopt;
	}

	/* The entry and the count change together or not at all. */
	void put(uint64_t key, const std::string &value)
	{
		entry old, fresh = { 1, key, {} };
		const uint64_t offset = find(key, old), count = size() + !old.used;
		const pmraid_iov batch[] = { { offset, &fresh, sizeof(fresh) },
					     { zone.offset, &count, sizeof(count) } };

		if (value.size() >= sizeof(fresh.value) || count == capacity())
			throw std::length_error("the value is too long, or the shard is full");
		value.copy(fresh.value, value.size());
		must(pmraid_writev(vol, batch, 2, PMRAID_WRITE_ATOMIC));
	}

      private:
	uint64_t capacity() const
	{
		return zone.size_bytes / sizeof(entry) - 1;
	}

	/* The offset of the key's entry, or of the unused one that it would take. */
	uint64_t find(uint64_t key, entry &found) const
	{
		for (uint64_t place = key * 0x9e3779b97f4a7c15 >> 16;; place++) {
			const uint64_t offset =
				zone.offset + (1 + place % capacity()) * sizeof(entry);

			must(pmraid_read(vol, &found, sizeof(found), offset));
			if (!found.used || found.key == key)
				return offset;
		}
	}

	pmraid *vol;
	pmraid_zone_info zone = sized<pmraid_zone_info>();
};

/* Of n shards, number k % n has key k. Returns how many keys this one ends with. */
uint64_t work(pmraid *vol, unsigned index, unsigned shards)
{
	shard mine(vol, index);

	for (const char *prefix : { "the first value of ", "value of " })
		for (uint64_t key = index; key < KEYS; key += shards)
			mine.put(key, prefix + std::to_string(key));
	for (uint64_t key = index; key < KEYS; key += shards)
		if (mine.get(key) != "value of " + std::to_string(key) || mine.get(KEYS + key))
			throw std::runtime_error("key " + std::to_string(key) + " is wrong");
	return mine.size();
}

void print_traffic(pmraid *vol, unsigned members)
{
	auto member = sized<pmraid_member_info>();
	uint64_t local = 0, remote = 0;

	for (unsigned slot = 0; slot < members; slot++) {
		must(pmraid_member_get_info(vol, slot, &member));
		local += member.reads.local_count + member.writes.local_count;
		remote += member.reads.remote_count + member.writes.remote_count;
	}
	std::printf("Accesses: %ju local, %ju remote\n", uintmax_t{ local }, uintmax_t{ remote });
}

void run(const std::vector<const char *> &members)
{
	auto opts = sized<pmraid_create_opts>();
	auto info = sized<pmraid_info>();
	pmraid *vol;
	uint64_t keys = 0;

	opts.level = PMRAID_LEVEL_1;
	opts.placement = PMRAID_PLACE_PER_NODE;
	opts.member_bytes = 32 << 20;
	must(pmraid_create(&vol, members.data(), members.size(), &opts));
	volume owner(vol, pmraid_close);
	/* After the owner, so that the threads end before the volume closes. */
	std::vector<std::future<uint64_t>> threads;

	must(pmraid_get_info(vol, &info));
	threads.reserve(info.zone_count);
	for (unsigned i = 0; i < info.zone_count; i++)
		threads.push_back(std::async(std::launch::async, work, vol, i, info.zone_count));
	for (auto &thread : threads)
		keys += thread.get();
	std::printf("Shards: %u\nKeys: %ju\n", info.zone_count, uintmax_t{ keys });
	if (keys != KEYS)
		throw std::runtime_error("the shards have miscounted");
	print_traffic(vol, info.member_count);
	must(pmraid_close(owner.release()));
}

} // namespace

int main(int argc, char **argv)
{
	std::vector<std::string> files;
	int status = 0;

	if (argc < 2 || !argv[1][0]) {
		std::fprintf(stderr, "usage: kv DIRECTORY | kv DEVICE DEVICE...\n");
		return 64;
	}
	try {
		if (argc == 2) {
			const std::string stem = argv[1] + ("/kv-" + std::to_string(getpid()));

			files = { stem + ".0", stem + ".1" };
			run({ files[0].c_str(), files[1].c_str() });
		} else {
			run(std::vector<const char *>(argv + 1, argv + argc));
		}
	} catch (const std::exception &error) {
		std::fprintf(stderr, "kv: %s\n", error.what());
		status = 1;
	}
	for (const auto &file : files)
		unlink(file.c_str());
	return status;
}
