/* SPDX-License-Identifier: BSD-3-Clause */
/* RocksDB on the file system: a synced write stays, and those before it. A batch is atomic. */
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <xxhash.h>

#include <map>

#include "libpmraid-rocksdb.h"
#include "rocksdb_boots.h"

using std::string;

namespace
{

using Keys = std::map<string, string>;

uint64_t digest_of(const Keys &keys)
{
	uint64_t digest = 0;

	for (const auto &[key, value] : keys) {
		digest = XXH3_64bits_withSeed(key.data(), key.size(), digest);
		digest = XXH3_64bits_withSeed(value.data(), value.size(), digest);
	}
	return digest;
}

/* Keeps RocksDB's background threads out of the library, and so of the boot. */
struct BootLock {
	BootLock()
	{
		boot_lock();
	}

	~BootLock()
	{
		boot_unlock();
	}

	BootLock(const BootLock &) = delete;
	BootLock &operator=(const BootLock &) = delete;
};

/* Its lines would be most of the writes. */
struct Silence : rocksdb::Logger {
	using Logger::Logv;

	void Logv(const char *, va_list) override
	{
	}
};

class Database
{
public:
	explicit Database(struct boot *its_boot) : boot(its_boot), brief(boot_brief(boot))
	{
	}

	void open()
	{
		const string uri = string("pmraid://") + brief->members +
				   (brief->degraded ? "?degraded=1" : "");
		std::shared_ptr<rocksdb::FileSystem> fs;
		rocksdb::Options options;
		rocksdb::DB *opened = nullptr;

		if (!begin("the open") || !expect(pmraid_rocksdb::NewFileSystem(uri, &fs)))
			return;
		env = rocksdb::NewCompositeEnv(fs);
		options.env = env.get();
		options.create_if_missing = true;
		options.info_log = std::make_shared<Silence>();
		options.max_manifest_file_size = 1; /* each change starts a new manifest */
		options.level0_file_num_compaction_trigger = 2;
		options.max_file_opening_threads = 1;
		options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
		expect(rocksdb::DB::Open(options, "/db", &opened));
		db.reset(opened);
	}

	void close()
	{
		begin("the close");
		if (db)
			expect(db->Close());
		db.reset();
		env.reset();
	}

	/* Sets so many keys from `first`, and deletes the one before them. */
	void write(unsigned first, unsigned count, size_t len, bool sync)
	{
		rocksdb::WriteBatch batch;
		rocksdb::WriteOptions options;

		if (!begin(sync ? "a synced write" : "a write"))
			return;
		for (unsigned i = first; i < first + count; i++) {
			string &value = keys[std::to_string(i)];

			value.resize(len);
			rng_fill(&brief->rng, value.data(), len);
			expect(batch.Put(std::to_string(i), value));
		}
		keys.erase(std::to_string(first - 1));
		expect(batch.Delete(std::to_string(first - 1)));
		options.sync = sync;
		if (!expect(db->Write(options, &batch)))
			return;
		const BootLock lock;

		(sync ? boot_acknowledge : boot_allow)(boot, digest_of(keys));
	}

	void flush(bool wait)
	{
		rocksdb::FlushOptions options;

		options.wait = wait;
		if (begin("a flush"))
			expect(db->Flush(options));
	}

	void compact()
	{
		if (begin("a compaction"))
			expect(db->CompactRange({}, nullptr, nullptr));
	}

	/* Returns whether the promises hold. */
	bool judge()
	{
		if (!begin("reading it all") || !expect(db->VerifyChecksum()))
			return false;
		const std::unique_ptr<rocksdb::Iterator> at(db->NewIterator({}));

		for (at->SeekToFirst(); at->Valid(); at->Next())
			keys[at->key().ToString()] = at->value().ToString();
		if (!expect(at->status()))
			return false;
		const BootLock lock;

		return boot_found(boot, digest_of(keys));
	}

private:
	bool begin(const char *step)
	{
		const BootLock lock;

		brief->step = step;
		return boot_is_well(boot);
	}

	bool expect(const rocksdb::Status &status)
	{
		const BootLock lock;

		if (!status.ok())
			boot_fail(boot, "RocksDB says: %s", status.ToString().c_str());
		return boot_is_well(boot);
	}

	struct boot *const boot;
	struct brief *const brief;
	std::unique_ptr<rocksdb::Env> env;
	std::unique_ptr<rocksdb::DB> db;
	Keys keys;
};

} // namespace

void database_story(struct boot *boot)
{
	Database db(boot);

	boot_brief(boot)->crashes = true;
	boot_acknowledge(boot, digest_of({}));
	db.open();
	db.write(1, 1, 100, true);
	db.write(10, 20, 2000, true); /* more than a block of the WAL */
	db.flush(true);
	db.write(12, 2, 100, false);
	db.write(40, 1, 100, true);
	/* The flush, and the compaction that it causes, race with these writes. */
	db.flush(false);
	for (unsigned first = 15; first < 21; first += 2)
		db.write(first, 1, 300, true);
	db.compact();
	db.write(50, 1, 100, true);
	db.close();
	db.open();
	db.write(2, 1, 100, true);
	db.close();
}

void database_recover(struct boot *boot)
{
	Database db(boot);

	db.open();
	if (db.judge() && boot_brief(boot)->goes_on)
		db.write(100, 1, 100, true);
	db.close();
}
