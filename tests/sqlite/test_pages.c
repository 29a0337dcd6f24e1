/* SPDX-License-Identifier: BSD-3-Clause */
/* On page strips: what the module tells SQLite, that it is true, and what it saves. */
#include <dlfcn.h>
#include <endian.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"

#define BLOCK UINT64_C(4096)
#define USUAL_CLAIMS (SQLITE_IOCAP_SAFE_APPEND | SQLITE_IOCAP_POWERSAFE_OVERWRITE)
#define TABLE                                                                                      \
	"CREATE TABLE t(id INTEGER PRIMARY KEY, data);"                                            \
	"WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) "                          \
	"INSERT INTO t SELECT i, noise(i, 3000) FROM n"

/* The first words of the volume. */
enum {
	VERSION = 2,
	DATABASE_LENGTH = 3,
	DATABASE_AT = 6
};

/* Of the module's writes. */
static struct writes {
	uint64_t fences, atomic_bytes, plain_bytes;
} writes;

/* While this is set, no write may leave a page of that size torn, but for the database's first. */
static uint64_t watched_bytes;

static uint64_t word_at(struct pmraid *vol, uint64_t offset)
{
	uint64_t word;

	assert_ok(pmraid_read(vol, &word, sizeof(word), offset));
	return le64toh(word);
}

static uint64_t header_word(struct pmraid *vol, unsigned index)
{
	return word_at(vol, index * sizeof(uint64_t));
}

static uint64_t database_at(struct pmraid *vol)
{
	return header_word(vol, VERSION) == 2 ? header_word(vol, DATABASE_AT) : BLOCK;
}

/* Each block of a page starts with the page's stamp. What lies past the file's end counts as 0. */
static void assert_no_page_is_torn(struct pmraid *vol)
{
	uint64_t start = database_at(vol), length = header_word(vol, DATABASE_LENGTH);

	for (uint64_t page = watched_bytes; page < length; page += watched_bytes)
		for (uint64_t at = page + BLOCK; at < page + watched_bytes; at += BLOCK)
			assert_int_equal(at < length ? word_at(vol, start + at) : 0,
					 word_at(vol, start + page));
}

/* A crash inside a write that is not atomic may leave any of its extents, or of their pages. */
static void assert_cannot_tear(struct pmraid *vol, const struct pmraid_iov *extent, unsigned flags)
{
	uint64_t start = database_at(vol), page_bytes = volume_info(vol).page_bytes;

	if (flags == PMRAID_WRITE_FRESH) {
		assert_true(extent->offset >= start + header_word(vol, DATABASE_LENGTH));
	} else if (flags != PMRAID_WRITE_ATOMIC) {
		assert_int_equal(start % page_bytes, 0);
		assert_int_equal(extent->offset % page_bytes, 0);
		assert_int_equal(extent->len % page_bytes, 0);
	}
}

/* The module's writes come through here. */
int pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	__typeof__(pmraid_writev) *real = dlsym(RTLD_NEXT, "pmraid_writev");
	struct pmraid_costs before = { .sz = sizeof(before) }, after = before;
	int rc;

	for (size_t i = 0; i < count; i++) {
		writes.atomic_bytes += flags == PMRAID_WRITE_ATOMIC ? iov[i].len : 0;
		writes.plain_bytes += flags ? 0 : iov[i].len;
		if (watched_bytes)
			assert_cannot_tear(vol, &iov[i], flags);
	}
	assert_ok(pmraid_get_thread_costs(&before));
	rc = real(vol, iov, count, flags);
	assert_ok(pmraid_get_thread_costs(&after));
	writes.fences += after.fences - before.fences;
	if (watched_bytes)
		assert_no_page_is_torn(vol);
	return rc;
}

static struct writes writes_of(sqlite3 *db, const char *sql)
{
	writes = (struct writes){ 0 };
	run_sql(db, "%s", sql);
	return writes;
}

static int claims_of(sqlite3_file *file)
{
	return file->pMethods->xDeviceCharacteristics(file);
}

static void the_volumes_page_sets_claims_page_size_and_start(void **state)
{
	enum {
		TO_4K = SQLITE_IOCAP_ATOMIC512 | SQLITE_IOCAP_ATOMIC1K | SQLITE_IOCAP_ATOMIC2K |
			SQLITE_IOCAP_ATOMIC4K,
		TO_16K = TO_4K | SQLITE_IOCAP_ATOMIC8K | SQLITE_IOCAP_ATOMIC16K
	};
	static const struct {
		uint64_t page_bytes;
		int claims;
		uint64_t page_size, version, start_word;
	} cases[] = {
		{ 0, 0, 4096, 1, 0 },
		{ 512, SQLITE_IOCAP_ATOMIC512, 4096, 1, 0 },
		{ 4096, TO_4K, 4096, 1, 0 },
		{ 16384, TO_16K, 16384, 2, 16384 },
		{ 65536, TO_16K | SQLITE_IOCAP_ATOMIC32K | SQLITE_IOCAP_ATOMIC64K, 65536, 2,
		  65536 },
	};
	struct fixture *fix = *state;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		sqlite3_file *journal;
		char magic[16];
		sqlite3 *db;

		make_strips(fix, PMRAID_LEVEL_5, 3, cases[i].page_bytes);
		db = connect_volume(fix, "");
		assert_int_equal(claims_of(file_of(db)), USUAL_CLAIMS | cases[i].claims);
		run_sql(db, "PRAGMA journal_mode = WAL;" TABLE, 10);
		assert_int_equal(
			sqlite3_file_control(db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &journal),
			SQLITE_OK);
		assert_int_equal(claims_of(journal), USUAL_CLAIMS);
		assert_int_equal(query_number(db, "PRAGMA page_size"), cases[i].page_size);
		disconnect(db);

		fixture_open(fix, PMRAID_OPEN_READONLY);
		assert_int_equal(header_word(fix->vol, VERSION), cases[i].version);
		assert_int_equal(header_word(fix->vol, DATABASE_AT), cases[i].start_word);
		assert_ok(pmraid_read(fix->vol, magic, sizeof(magic), cases[i].page_size));
		assert_memory_equal(magic, "SQLite format 3", sizeof(magic));
		fixture_close(fix);
	}
}

static void the_page_size_is_only_a_default(void **state)
{
	struct fixture *fix = *state;
	sqlite3 *db;

	make_strips(fix, PMRAID_LEVEL_5, 3, 16384);
	db = connect_volume(fix, "");
	run_sql(db,
		"ATTACH 'file:%s/other.db?vfs=unix' AS other; CREATE TABLE other.u(x); VACUUM "
		"other",
		fix->dir.text);
	assert_int_equal(query_number(db, "PRAGMA other.page_size"), 4096);
	run_sql(db, "PRAGMA page_size = 1024;" TABLE, 10);
	disconnect(db);
	db = connect_volume(fix, "");
	run_sql(db, "VACUUM");
	assert_int_equal(query_number(db, "PRAGMA page_size"), 1024);
	disconnect(db);
}

/* Without the exclusive lock, each commit also changes a counter in the database's first page. */
static void a_commit_of_one_page_takes_two_fences(void **state)
{
	for (uint64_t page_bytes = 4 * KIB; page_bytes <= 8 * KIB; page_bytes *= 2) {
		sqlite3 *db;

		make_strips(*state, PMRAID_LEVEL_5, 5, page_bytes);
		db = connect_volume(*state, "");
		run_sql(db, "PRAGMA locking_mode = EXCLUSIVE;" TABLE, 10);
		assert_int_equal(
			writes_of(db, "UPDATE t SET data = noise(-1, 3000) WHERE id = 5").fences,
			2);
		assert_in_range(
			writes_of(db, "UPDATE t SET data = noise(-2, 3000) WHERE id IN (1, 8)")
				.fences,
			4, 20);
		assert_int_equal(writes.plain_bytes, 0);
		assert_int_equal(status_number(db, "atomic_commits"), 4);
		disconnect(db);
		db = connect_volume(*state, "");
		assert_int_equal(query_number(db, "SELECT sum(id) FROM t WHERE data IN (noise(-1, "
						  "3000), noise(-2, 3000))"),
				 14);
		disconnect(db);
	}
}

static void journalled_pages_are_not_logged_again(void **state)
{
	struct fixture *fix = *state;

	for (uint64_t page_bytes = KIB; page_bytes <= 16 * KIB; page_bytes *= 4) {
		struct writes taken;
		sqlite3 *db;

		make_strips(fix, PMRAID_LEVEL_5, 3, page_bytes);
		db = connect_volume(fix, "");
		run_sql(db, TABLE, 200);
		taken = writes_of(db, "UPDATE t SET data = noise(-id - 1, 3000)");
		assert_in_range(taken.plain_bytes, 200 * 3000, 200 * BLOCK);
		assert_in_range(taken.atomic_bytes, 1, BLOCK);
		assert_int_equal(status_number(db, "journal_commits"), 1);
		run_sql(db, "PRAGMA journal_mode = WAL; UPDATE t SET data = noise(id, 3000)");
		taken = writes_of(db, "PRAGMA wal_checkpoint");
		assert_in_range(taken.plain_bytes, 200 * 3000, 200 * BLOCK);
		assert_in_range(taken.atomic_bytes, 0, BLOCK);
		disconnect(db);

		assert_sys(unlink(fix->members[1]));
		db = connect_volume(fix, "&degraded=1");
		assert_int_equal(query_number(db, "SELECT sum(data = noise(id, 3000)) FROM t"),
				 200);
		disconnect(db);
	}
}

/* Only the stamps change, unless the write is @dense. */
static void write_stamped(sqlite3_file *file, uint64_t offset, uint64_t len, uint64_t stamp,
			  bool dense)
{
	static char page[64 * KIB];

	memset(page, dense ? (int)(stamp & 0xff) : 0, len);
	for (uint64_t at = 0; at < sizeof(page); at += BLOCK)
		memcpy(page + at, &stamp, sizeof(stamp));
	assert_int_equal(file->pMethods->xWrite(file, page, (int)len, (sqlite3_int64)offset),
			 SQLITE_OK);
}

static void sync_file(sqlite3_file *file)
{
	assert_int_equal(file->pMethods->xSync(file, SQLITE_SYNC_FULL), SQLITE_OK);
}

static sqlite3 *connect_zeros(struct fixture *fix, uint64_t page_bytes, uint64_t length)
{
	sqlite3 *db;

	make_strips(fix, PMRAID_LEVEL_5, 4, page_bytes);
	db = connect_volume(fix, "");
	assert_int_equal(file_of(db)->pMethods->xTruncate(file_of(db), (sqlite3_int64)length),
			 SQLITE_OK);
	sync_file(file_of(db));
	watched_bytes = page_bytes;
	return db;
}

/*
 * There is no journal, and more is written than a batch or DRAM holds. A lone block puts those
 * limits inside pages.
 */
static void no_claimed_page_is_ever_torn(void **state)
{
	struct fixture *fix = *state;

	for (uint64_t page_bytes = 2 * KIB; page_bytes <= 64 * KIB; page_bytes *= 2) {
		uint64_t pages = 2 * MIB / page_bytes, stamp = 0;
		sqlite3 *db = connect_zeros(fix, page_bytes, 2 * MIB);

		for (unsigned round = 0; round < 4; round++) {
			write_stamped(file_of(db), 0, 512, ++stamp, false);
			for (uint64_t left = 2 * MIB / page_bytes; left; left--) {
				uint64_t page = rng_below(&fix->rng, 16)
							? 1 + rng_below(&fix->rng, pages - 1)
							: pages++;

				write_stamped(file_of(db), page * page_bytes, page_bytes, ++stamp,
					      round && rng_below(&fix->rng, 2));
			}
			sync_file(file_of(db));
		}
		watched_bytes = 0;
		disconnect(db);
	}
}

/* The page's old block is the last extent that a batch has room for. */
static void a_page_across_the_files_end_lands_with_the_length(void **state)
{
	const uint64_t page_bytes = 4 * BLOCK, last = 32 * page_bytes;
	sqlite3 *db = connect_zeros(*state, page_bytes, last + BLOCK);

	write_stamped(file_of(db), BLOCK, 3 * BLOCK, 1, false);
	for (uint64_t at = page_bytes; at <= last; at += page_bytes)
		write_stamped(file_of(db), at, page_bytes, 1, false);
	sync_file(file_of(db));
	watched_bytes = 0;
	disconnect(db);
}

/* Return: a connection to a copy, byte for byte, on a volume with other pages. */
static sqlite3 *copy_between(struct fixture *fix, uint64_t from_page_bytes, uint64_t to_page_bytes)
{
	static char image[2 * MIB];
	sqlite3 *db;

	make_strips(fix, PMRAID_LEVEL_5, 3, from_page_bytes);
	db = connect_volume(fix, "");
	run_sql(db, TABLE, 200);
	disconnect(db);
	fixture_open(fix, PMRAID_OPEN_READONLY);
	assert_ok(pmraid_read(fix->vol, image, sizeof(image), 0));
	fixture_close(fix);

	make_strips(fix, PMRAID_LEVEL_5, 3, to_page_bytes);
	fixture_open(fix, 0);
	assert_ok(pmraid_write(fix->vol, image, sizeof(image), 0, 0));
	fixture_close(fix);
	return connect_volume(fix, "");
}

static void a_database_off_the_page_boundaries_claims_nothing(void **state)
{
	static const uint64_t moves[][2] = { { 0, 16384 }, { 8192, 16384 }, { 16384, 0 } };

	for (size_t i = 0; i < COUNT_OF(moves); i++) {
		sqlite3 *db = copy_between(*state, moves[i][0], moves[i][1]);

		assert_int_equal(claims_of(file_of(db)), USUAL_CLAIMS);
		assert_int_equal(writes_of(db, "UPDATE t SET data = noise(-id - 1, 3000) WHERE "
					       "data = noise(id, 3000)")
					 .plain_bytes,
				 0);
		disconnect(db);
		db = connect_volume(*state, "");
		assert_int_equal(query_number(db, "SELECT sum(data = noise(-id - 1, 3000)) FROM t"),
				 200);
		assert_intact(db);
		disconnect(db);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_TEST(the_volumes_page_sets_claims_page_size_and_start),
		FIXTURE_TEST(the_page_size_is_only_a_default),
		FIXTURE_TEST(a_commit_of_one_page_takes_two_fences),
		FIXTURE_TEST(journalled_pages_are_not_logged_again),
		FIXTURE_TEST(a_database_off_the_page_boundaries_claims_nothing),
		FIXTURE_TEST(no_claimed_page_is_ever_torn),
		FIXTURE_TEST(a_page_across_the_files_end_lands_with_the_length),
	};

	load_module();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
