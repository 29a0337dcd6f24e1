/* SPDX-License-Identifier: BSD-3-Clause */
/* The module hands the library batches: what its commits and reads take in calls and fences. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "harness.h"

#define PAGE_BYTES 4096
#define PAGES 48

struct calls {
	unsigned reads, read_batches, write_batches;
	unsigned neighbours; /* extents that the library can join to the one before */
	uint64_t fences, stored_bytes;
};

static struct calls calls;
static uint64_t unreadable = UINT64_MAX; /* a byte of the volume */

static bool is_unreadable(uint64_t offset, size_t len)
{
	return unreadable >= offset && unreadable - offset < len;
}

/* The module's calls come through these three. */
int pmraid_read(struct pmraid *vol, void *buf, size_t len, uint64_t offset)
{
	__typeof__(pmraid_read) *real = dlsym(RTLD_NEXT, "pmraid_read");

	calls.reads++;
	return is_unreadable(offset, len) ? -EIO : real(vol, buf, len, offset);
}

int pmraid_readv(struct pmraid *vol, const struct pmraid_read_iov *iov, size_t count)
{
	__typeof__(pmraid_readv) *real = dlsym(RTLD_NEXT, "pmraid_readv");

	calls.read_batches++;
	for (size_t i = 0; i < count; i++)
		if (is_unreadable(iov[i].offset, iov[i].len))
			return -EIO;
	return real(vol, iov, count);
}

int pmraid_writev(struct pmraid *vol, const struct pmraid_iov *iov, size_t count, unsigned flags)
{
	__typeof__(pmraid_writev) *real = dlsym(RTLD_NEXT, "pmraid_writev");
	struct pmraid_costs before = { .sz = sizeof(before) }, after = before;
	int rc;

	calls.write_batches++;
	for (size_t i = 1; i < count; i++)
		calls.neighbours += iov[i].offset == iov[i - 1].offset + iov[i - 1].len;
	assert_int_equal(pmraid_get_thread_costs(&before), 0);
	rc = real(vol, iov, count, flags);
	assert_int_equal(pmraid_get_thread_costs(&after), 0);
	calls.fences += after.fences - before.fences;
	calls.stored_bytes += after.stored_bytes - before.stored_bytes;
	return rc;
}

/* A table of PAGES rows, each in a page of its own. */
static sqlite3 *make_table(struct fixture *fix, const char *journal_mode)
{
	sqlite3 *db;

	make_volume(fix, fix->shape.level, fix->shape.members);
	db = connect_volume(fix, "");
	run_sql(db,
		"PRAGMA journal_mode = %s; CREATE TABLE t(id INTEGER PRIMARY KEY, data);"
		"WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT %d) "
		"INSERT INTO t SELECT i, noise(0, 3000) FROM n; PRAGMA wal_checkpoint",
		journal_mode, PAGES);
	return db;
}

static struct calls calls_of(sqlite3 *db, const char *sql)
{
	calls = (struct calls){ 0 };
	run_sql(db, "%s", sql);
	return calls;
}

/* One by one, each page would take a fence or two. */
static void assert_shared(struct calls taken, unsigned write_batches)
{
	assert_in_range(taken.write_batches, 1, write_batches);
	assert_in_range(taken.fences, 1, PAGES / 2);
}

static void a_commit_shares_its_fences(void **state)
{
	sqlite3 *db = make_table(*state, "DELETE");
	struct calls taken = calls_of(db, "UPDATE t SET data = noise(1, 3000)");

	assert_shared(taken, 1);
	assert_in_range(taken.read_batches, 1, PAGES / 8);
	assert_in_range(taken.reads, 0, 4);
	assert_shared(calls_of(db, "INSERT INTO t(data) SELECT data FROM t"), 2);
	assert_intact(db);
	disconnect(db);
}

static void a_wal_and_its_checkpoint_share_theirs(void **state)
{
	sqlite3 *db = make_table(*state, "WAL");

	/* This starts the WAL again, whose new header goes by itself. */
	run_sql(db, "UPDATE t SET data = noise(1, 3000) WHERE id = 0");
	assert_shared(calls_of(db, "UPDATE t SET data = noise(2, 3000)"), 2);
	assert_shared(calls_of(db, "PRAGMA wal_checkpoint"), 1);
	assert_intact(db);
	disconnect(db);
}

static char pages[PAGES][PAGE_BYTES];

static void write_page(sqlite3_file *file, unsigned page)
{
	assert_int_equal(file->pMethods->xWrite(file, pages[page], PAGE_BYTES,
						(sqlite3_int64)page * PAGE_BYTES),
			 SQLITE_OK);
}

/* Writes all the pages but the first, which SQLite looks at. The stride chooses their order. */
static struct calls store_pages(sqlite3_file *file, unsigned stride)
{
	calls = (struct calls){ 0 };
	for (unsigned i = 1; i < PAGES; i++)
		write_page(file, i * stride % PAGES);
	assert_int_equal(file->pMethods->xSync(file, SQLITE_SYNC_FULL), SQLITE_OK);
	return calls;
}

/* Reads as SQLite does a WAL's frame: from within a block. Return: the library's calls. */
static unsigned check_pages(sqlite3_file *file)
{
	static char found[(PAGES - 1) * PAGE_BYTES - 24];

	calls = (struct calls){ 0 };
	assert_int_equal(file->pMethods->xRead(file, found, sizeof(found), PAGE_BYTES + 24),
			 SQLITE_OK);
	assert_memory_equal(found, (char *)pages + PAGE_BYTES + 24, sizeof(found));
	return calls.reads + calls.read_batches;
}

static void pages_in_any_order_are_joined(void **state)
{
	sqlite3 *db = make_table(*state, "DELETE");
	struct calls scattered;

	fill_noise(pages, sizeof(pages), 1);
	scattered = store_pages(file_of(db), 19);
	assert_shared(scattered, 1);
	assert_int_equal(scattered.neighbours, PAGES - 2);
	check_pages(file_of(db));
	disconnect(db);
}

static void a_read_is_cut_only_at_pending_blocks(void **state)
{
	sqlite3 *db = make_table(*state, "DELETE");

	fill_noise(pages, sizeof(pages), 1);
	store_pages(file_of(db), 1);
	assert_int_equal(check_pages(file_of(db)), 1);
	fill_noise(pages[7], PAGE_BYTES, 2);
	write_page(file_of(db), 7);
	assert_int_equal(check_pages(file_of(db)), 2);
	disconnect(db);
}

static void only_an_unreadable_block_is_stored_unchanged(void **state)
{
	sqlite3 *db = make_table(*state, "DELETE");
	struct calls taken;

	fill_noise(pages, sizeof(pages), 1);
	store_pages(file_of(db), 1);
	assert_int_equal(store_pages(file_of(db), 1).write_batches, 0);
	unreadable = 20 * (uint64_t)PAGE_BYTES;
	taken = store_pages(file_of(db), 1);
	unreadable = UINT64_MAX;
	assert_int_equal(taken.write_batches, 1);
	assert_in_range(taken.stored_bytes, PAGE_BYTES, 8 * PAGE_BYTES);
	check_pages(file_of(db));
	disconnect(db);
}

int main(void)
{
	static const struct shape shapes[] = {
		{ .level = PMRAID_LEVEL_0, .members = 2 },
		{ .level = PMRAID_LEVEL_1, .members = 2, .quick = true },
		{ .level = PMRAID_LEVEL_5, .members = 3 },
	};
	/* On parity, changes in one row that do not touch each other take a step each. */
	static const struct shape without_parity[] = {
		{ .level = PMRAID_LEVEL_0, .members = 2 },
		{ .level = PMRAID_LEVEL_1, .members = 2, .quick = true },
	};

	load_module();
	return RUN_FOR_SHAPES(a_commit_shares_its_fences, without_parity) +
	       RUN_FOR_SHAPES(a_wal_and_its_checkpoint_share_theirs, without_parity) +
	       RUN_FOR_SHAPES(pages_in_any_order_are_joined, shapes) +
	       RUN_FOR_SHAPES(a_read_is_cut_only_at_pending_blocks, shapes) +
	       RUN_FOR_SHAPES(only_an_unreadable_block_is_stored_unchanged, shapes);
}
